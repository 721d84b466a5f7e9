"""Old Pythons on hosts, and old and new releases of ansible-core."""

import sys
from pathlib import Path

import pytest

from tests.bed import NEWEST_CORE, ansible_core, conda_python, run_playbook
from tests.bed.shell import REPOSITORY, run
from tests.checks import errors, findings, has_samples
from tests.unit.test_other_flows import saved_h100

pytestmark = pytest.mark.slow


def test_code_for_hosts_is_valid_python_3_6():
    files = [
        file
        for folder in ("modules", "module_utils")
        for file in (REPOSITORY / "plugins" / folder).rglob("*.py")
    ]
    files += [REPOSITORY / "scripts/environment.py", REPOSITORY / "scripts/provision.py"]
    compile_all = "import sys; print(len([compile(open(f, 'rb').read(), f, 'exec') for f in sys.argv[1:]]))"
    assert int(run(conda_python("3.6") / "bin/python", "-c", compile_all, *files)) == len(files)


# Replays the facts that it is given through the doctor's flow, and writes down what it has loaded.
WITHOUT_ANSIBLE = """
import importlib, pathlib, sys, types
for path in pathlib.Path("plugins/plugin_utils").rglob("*.py"):
    if not {"ansible_adapter", "page.py", "junit.py", "end_of_run.py", "file.py"} & set(path.parts):
        importlib.import_module(".".join(path.with_suffix("").parts))
from plugins.plugin_utils._provisioner.flows import doctor
from plugins.plugin_utils._provisioner.engine.run import Play, Run
run = Run(types.SimpleNamespace(check_mode=False, log=print), Play({"profiling_replay": sys.argv[1]}))
doctor.examine(run)
print(run.state.verdict, *{name.partition(".")[0] for name in sys.modules} & {"ansible", "jinja2", "yaml"})
"""


def test_the_flows_and_rules_run_in_python_3_8_without_ansible(tmp_path):
    python = conda_python("3.8") / "bin/python"
    assert run(python, "-B", "-c", WITHOUT_ANSIBLE, saved_h100(tmp_path), cwd=REPOSITORY) == "limited\n"


def test_the_newest_core_names_the_core_for_old_hosts_and_the_runs_feed_one_report(bed, ubuntu, tmp_path):
    """JetPack 4 under the oldest core is in test_jetson."""
    hosts = [ubuntu, *bed.start_all("jetpack4", "jetpack5")]
    options = {
        "extra_vars": {"profiling_report_dir": str(tmp_path)},
        "env": {"ANSIBLE_DEPRECATION_WARNINGS": "1"},
    }

    newest = run_playbook(*hosts, core=ansible_core(NEWEST_CORE), **options)

    entries = newest.report["hosts"]
    assert [errors(entries[host.name]) for host in hosts] == [[], ["python_unusable"], ["python_unusable"]]
    assert "use ansible-core 2.16." in findings(entries["jetpack4"])["python_unusable"]
    assert "use ansible-core 2.19." in findings(entries["jetpack5"])["python_unusable"]

    locked = run_playbook(*hosts, core=Path(sys.prefix), args=["--limit=jetpack5"], **options)

    assert locked.exit_code == 0
    assert [has_samples(locked.report["hosts"][name]) for name in (ubuntu.name, "jetpack5")] == [True, True]
    for output in (newest.output, locked.output):
        assert "DEPRECATION WARNING" not in output
        assert "Traceback" not in output


def test_a_host_without_python_is_told_so(ubuntu):
    ubuntu.run("rm /usr/bin/python3*")
    entry = run_playbook(ubuntu).report["hosts"][ubuntu.name]
    assert "no Python" in findings(entry)["python_unusable"]


def test_a_python_that_does_not_run_is_passed_over(ubuntu):
    ubuntu.put(
        "/usr/local/bin/python3.13", "#!/bin/sh\necho 'pyenv: command not found' >&2; exit 127\n", 0o755
    )
    assert run_playbook(ubuntu, extra_vars={"profiling_tools": []}).exit_code == 0
