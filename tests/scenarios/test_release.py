"""The collection as it is released, and under Ansible's other engines. Nothing here runs from the clone."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

from tests.bed import release, run_playbook, use_debian_excerpt
from tests.bed.fresh import share_route_to_pypi
from tests.bed.mirror import OLDER
from tests.bed.playbook import write_inventory
from tests.bed.pythons import environment_with, home_for_ansible_test
from tests.bed.shell import REPOSITORY, run
from tests.checks import findings, has_samples

from .support import release_of

pytestmark = pytest.mark.slow

BIN = Path(sys.prefix, "bin")
RUNNER, BUILDER, IMPORTER = "ansible-runner~=2.4.0", "ansible-builder~=3.1.0", "galaxy-importer~=0.4.30"
ROLES = sorted(path.parents[1].name for path in REPOSITORY.glob("roles/*/meta/argument_specs.yml"))
ROLES.remove("setup")  # which is all of the others


def environment(installed, *tools):
    path = os.pathsep.join([*(str(tool / "bin") for tool in tools), str(BIN), os.environ["PATH"]])
    return os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(installed), "PATH": path}


@pytest.fixture
def installed(tmp_path):
    return release.install(release.build(tmp_path), tmp_path)


def test_from_the_tarball_through_ansible_runners_three_stages_in_batches(installed, new_ubuntu, tmp_path):
    hosts = [new_ubuntu("first"), new_ubuntu("second", users=["nobody-of-that-name"], tools=[])]
    hosts[1].run("ln -sf /bin/false /usr/sbin/groupadd")
    hosts.reverse()  # A whole batch that fails would end an ordinary play.
    job = tmp_path / "job"
    for folder in ("inventory", "project", "env"):
        (job / folder).mkdir(parents=True)
    write_inventory(job / "inventory/hosts.json", hosts)
    (job / "project/site.yml").write_text("- import_playbook: gpulab.profiling.setup\n")
    settings = {"profiling_serial": 1, "profiling_report_dir": str(tmp_path / "report")}
    (job / "env/extravars").write_text(json.dumps(settings))
    stages = "ansible-runner transmit job -p site.yml | ansible-runner worker | ansible-runner process done"

    run(
        "bash",
        "-c",
        f"mkdir done; {stages} >out; true",
        cwd=tmp_path,
        env=environment(installed, environment_with(RUNNER)),
    )

    events = [json.loads(path.read_text()) for path in tmp_path.glob("done/artifacts/**/job_events/*.json")]
    [stats] = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    report = json.loads((tmp_path / "report/report.json").read_text())["hosts"]
    verdicts = {name: entry["verdict"] for name, entry in report.items()}
    assert stats["artifact_data"] == {"gpulab_profiling_verdicts": verdicts}
    assert (verdicts["second"], has_samples(report["first"])) == ("error", True)
    assert "groupadd" in findings(report["second"])["step_failed"]
    assert sum(event["event"] == "playbook_on_play_start" for event in events) == 3


def test_from_a_git_url_a_site_of_three_lines_and_then_each_role_alone(ubuntu, tmp_path):
    installed = release.install(f"git+file://{release.repository(tmp_path / 'origin')}", tmp_path)
    site = tmp_path / "site"
    (site / "group_vars").mkdir(parents=True)
    (site / "group_vars/all.yml").write_text("profiling_tools: nsys\nprofiling_nsys_version: v2025.1\n")
    (site / "site.yml").write_text("- hosts: all\n  roles:\n    - gpulab.profiling.setup\n")
    write_inventory(tmp_path / "hosts.json", [ubuntu])

    run(
        BIN / "ansible-playbook",
        "-i",
        tmp_path / "hosts.json",
        "site.yml",
        cwd=site,
        env=environment(installed),
    )

    [entry] = json.loads((site / "profiling-report/report.json").read_text())["hosts"].values()
    assert (has_samples(entry), release_of(ubuntu)) == (True, OLDER)

    ubuntu.run("groupdel debug && rm /usr/local/bin/nsys")
    plays = [
        {"hosts": "all", "become": True, "gather_facts": False, "roles": [f"gpulab.profiling.{role}"]}
        for role in ROLES
    ]
    (site / "own.yml").write_text(json.dumps(plays))
    alone = run_playbook(
        ubuntu, playbook="own.yml", cwd=site, env={"ANSIBLE_COLLECTIONS_PATH": str(installed)}
    )
    assert (alone.exit_code, alone.output.count("\nProfiling: 1 ")) == (0, len(ROLES))
    assert (release_of(ubuntu), "debug" in ubuntu.run("id ann").stdout) == (OLDER, True)


def test_ansible_pull(bed):
    host = bed.start("ubuntu_full")
    host.run("apt-get update && apt-get install --yes --no-install-recommends git python3-venv")
    use_debian_excerpt(bed.mirror, host)
    share_route_to_pypi(host)
    host.run("python3 -m venv /srv/core && /srv/core/bin/pip install 'ansible-core~=2.19.0'")
    host.put("/etc/lab.json", json.dumps({**bed.mirror.settings(bed.mirror.url), "profiling_users": "ann"}))
    with tempfile.TemporaryDirectory() as folder:
        run(
            "git",
            "bundle",
            "create",
            "../origin.bundle",
            "--all",
            cwd=release.repository(Path(folder, "origin")),
        )
        host.put("/srv/origin.bundle", Path(folder, "origin.bundle"))
    host.run("git clone --bare /srv/origin.bundle /srv/origin.git")

    pull = "ansible-pull -U file:///srv/origin.git -d /srv/pulled -i localhost, -e @/etc/lab.json"
    host.run(f"LC_ALL=C.UTF-8 PATH=/srv/core/bin:$PATH {pull} setup-profiling.yml")

    entry = json.loads(host.run("cat /srv/pulled/profiling-report/report.json").stdout)["hosts"]["localhost"]
    assert (entry["proofs"][0]["user"], has_samples(entry)) == ("ann", True)


def test_ansible_doc_shows_every_plugin_and_role(installed, tmp_path):
    def shown(kind, names):
        full = [f"gpulab.profiling.{name}" for name in names]
        pages = run(
            BIN / "ansible-doc", "--json", "-t", kind, *full, cwd=tmp_path, env=environment(installed)
        )
        return [name.rpartition(".")[2] for name in json.loads(pages)]

    for kind, folder in (("module", "plugins/modules"), ("lookup", "plugins/lookup"), ("role", "roles")):
        names = sorted({path.stem for path in (REPOSITORY / folder).glob("[a-z]*")} - {"common"})
        assert shown(kind, names) == names != []


def test_ansible_test_sanity(installed):
    collection = installed / "ansible_collections/gpulab/profiling"
    version = "{}.{}".format(*sys.version_info)
    own = environment(installed) | {"HOME": str(home_for_ansible_test())}
    run("ansible-test", "sanity", "--python", version, cwd=collection, env=own)


def test_galaxy_importer(tmp_path):
    tool = environment_with(IMPORTER)
    argv = (tool / "bin/python", "-m", "galaxy_importer.main", release.build(tmp_path))
    said = run(*argv, cwd=tmp_path, env=environment(tmp_path, tool))
    assert "Importer processing completed successfully" in said
    assert re.findall(r"(?m)^(?:ERROR|WARNING).*", said) == []


def test_ansible_builder_accepts_the_execution_environment(tmp_path):
    definition = release.repository(tmp_path / "clone") / "execution-environment.yml"
    release.build(definition.parent)
    run(environment_with(BUILDER) / "bin/ansible-builder", "create", "-f", definition, cwd=tmp_path)
    assert "ansible-core" in (tmp_path / "context/Containerfile").read_text()
    assert [path.name for path in (tmp_path / "context/_build").rglob("*.tar.gz")] == [
        "gpulab-profiling-0.2.0.tar.gz"
    ]
