"""The playbooks and roles under the real Ansible, in its other modes. Each host answers from recordings."""

import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from tests import bed
from tests.bed import NEWEST_CORE, Host, ansible_core
from tests.bed.shell import REPOSITORY, run
from tests.checks import errors, findings

from . import recordings

NOWHERE = {"ansible_host": "127.0.0.1", "ansible_port": 9}
SETUP_ROLE = "gpulab.profiling.setup"
SETUP = {"import_playbook": "gpulab.profiling.setup"}


@pytest.fixture(
    params=["locked", *(pytest.param(core, marks=pytest.mark.slow) for core in ("2.16", NEWEST_CORE))]
)
def run_playbook(request):
    core = Path(sys.prefix) if request.param == "locked" else ansible_core(request.param)
    return partial(bed.run_playbook, core=core)


@pytest.fixture
def run_site(run_playbook, tmp_path):
    def run_plays(plays, *hosts, **options):
        (tmp_path / "site.yml").write_text(json.dumps(plays))
        return run_playbook(*hosts, playbook=tmp_path / "site.yml", **options)

    return run_plays


@pytest.fixture
def replaying(tmp_path):
    """Makes a host whose Python is a stand-in that gives a recording's answers, and runs nothing."""

    def make(name, recording="rerun", answers=None, **settings):
        folder = tmp_path / "hosts" / name
        folder.mkdir(parents=True)
        (folder / "answers").write_text(json.dumps(recordings.recorded(recording) | (answers or {})))
        (folder / "python").write_text(
            f"#!/bin/sh\nexec {sys.executable} -IS {recordings.__file__} {folder}\n"
        )
        (folder / "python").chmod(0o755)
        variables = {"ansible_connection": "local", "ansible_become": False, "ansible_pipelining": True}
        variables["ansible_python_interpreter"] = str(folder / "python")
        return Host(name, variables | {f"profiling_{key}": value for key, value in settings.items()})

    return make


def calls_of(host):
    calls = Path(host.variables["ansible_python_interpreter"]).with_name("calls")
    return calls.read_text().split() if calls.exists() else []


def test_the_roles_apply_a_plan_in_order_while_another_host_takes_one_task_and_one_call(
    run_playbook, replaying
):
    new, old = replaying("new", "first-run"), replaying("old")

    done = run_playbook(old, new)

    recorded = json.loads((REPOSITORY / "tests/unit/samples/debian12-first-run.json").read_text())
    assert (done.exit_code, calls_of(new)) == (0, [call["module"] for call in recorded])
    assert (done.report["hosts"]["new"]["applied"], calls_of(old)) == (True, ["host_facts"])
    assert re.search(r"old +: ok=2 +changed=0", done.output), "its one task, and the report"


def test_each_hosts_trouble_is_its_own_and_reaches_the_report(run_playbook, replaying):
    failure = {"failed": True, "msg": "groupadd: cannot lock /etc/group", "cause": "failed"}
    hosts = [
        replaying("task", "first-run", {"group_members": [failure]}),
        replaying("name", nsys_verison="2025.3"),
        replaying("long", vscode_vsix="x" * 300),
        replaying("template", source="{{ undefined }}"),
        replaying("left_out", hosts="fine"),
        Host("down", NOWHERE),
        replaying("fine", enabled=True, dir="/srv", port=6060, url="http://lab", timeout=5),
    ]

    done = run_playbook(*hosts)

    entries = done.report["hosts"]
    assert {name: errors(entry) for name, entry in entries.items()} == {
        "task": ["step_failed"],
        **{name: ["bad_setting"] for name in ("name", "long", "template")},
        "down": ["unreachable"],
        "fine": [],
    }
    assert ("groupadd" in findings(entries["task"])["step_failed"], entries["task"]["applied"]) == (
        True,
        False,
    )
    assert "did you mean profiling_nsys_version?" in findings(entries["name"])["bad_setting"]
    assert "File name too long" in findings(entries["long"])["bad_setting"]
    assert "setting_unknown" in findings(entries["fine"])
    assert (done.exit_code != 0, [calls_of(host) for host in hosts[1:5]]) == (True, [[]] * 4)


def test_a_crash_in_the_first_task_fails_the_host_and_reaches_the_report(run_playbook, tmp_path):
    for folder in ("collections", "meta", "playbooks", "plugins", "roles"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder, symlinks=True)
    with (tmp_path / "plugins/plugin_utils/_provisioner/settings/schema.py").open("a") as schema:
        schema.write("def load(*_): raise ZeroDivisionError('planted')\n")

    done = run_playbook(
        Host("lab", NOWHERE),
        playbook=tmp_path / "playbooks/setup.yml",
        env={"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")},
    )

    assert (done.exit_code, errors(done.report["hosts"]["lab"])) == (2, ["step_failed"])
    assert "ZeroDivisionError: planted" in done.output


def test_a_when_that_skips_the_first_host_and_a_fact_cache_of_another_release(run_site, replaying, tmp_path):
    hosts = replaying("skipped"), replaying("good"), replaying("bad", source="nowhere")
    cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(tmp_path / "cache")}
    stale = {"gpulab_profiling_run": {"concerns": [], "has_work": False, "fails": False}, "cacheable": True}
    run_site([{"hosts": "all", "gather_facts": False, "tasks": [{"set_fact": stale}]}], *hosts, env=cache)
    assert len(list((tmp_path / "cache").iterdir())) == 3

    done = run_site([SETUP | {"when": "inventory_hostname != 'skipped'"}], *hosts, env=cache)

    assert (done.exit_code, sorted(done.report["hosts"]), calls_of(hosts[0])) == (2, ["bad", "good"], [])
    assert done.output.count("\nProfiling: 1 limited, 1 error") == 1


def test_a_cached_verdict_of_this_release_is_not_reported_again(run_playbook, run_site, replaying, tmp_path):
    hosts = replaying("first"), replaying("second")
    cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(tmp_path / "cache")}
    run_playbook(*hosts, env=cache)
    done = run_site([SETUP | {"when": "inventory_hostname == 'second'"}], *hosts, env=cache)
    assert (done.exit_code, list(done.report["hosts"])) == (0, ["second"])


@pytest.mark.parametrize("strategy", ["linear", "free"])
def test_a_role_alone_shows_each_host_once_though_the_first_is_skipped(run_site, replaying, strategy):
    role = {"role": "gpulab.profiling.kernel", "when": "inventory_hostname != 'skipped'"}
    play = {"hosts": "all", "gather_facts": False, "strategy": strategy, "roles": [role]}
    done = run_site([play], *map(replaying, ("skipped", "a", "b")))
    assert (done.exit_code, sorted(re.findall(r"(?m)^  (\w+) +limited", done.output))) == (0, ["a", "b"])
    assert strategy == "free" or done.output.count("\nProfiling: ") == 1


def test_one_release_for_the_fleet_under_the_free_strategy(run_playbook, replaying):
    hosts = [replaying(name, nsys_same_release=True) for name in "abc"]
    done = run_playbook(*hosts, env={"ANSIBLE_STRATEGY": "free"}, args=["--forks=1"])
    assert (done.exit_code, done.output.count("\nProfiling: ")) == (0, 1)
    assert "all 3 hosts share" in done.report["hosts"]["a"]["tools"]["nsys"]["reason"]


def test_an_empty_group_does_not_end_a_sites_playbook(run_site, replaying, tmp_path):
    (tmp_path / "groups.ini").write_text("[gpu]\n")
    later = {"hosts": "all", "gather_facts": False, "tasks": [{"debug": {"msg": "the site goes on"}}]}
    options = {"args": ["-i", str(tmp_path / "groups.ini")], "extra_vars": {"profiling_hosts": "gpu"}}
    done = run_site([SETUP, later], replaying("lab"), **options)
    assert (done.exit_code, done.report, "the site goes on" in done.output) == (0, None, True)


def test_a_number_that_lost_digits_is_refused_and_one_that_did_not_is_taken(run_playbook, replaying, tree):
    folder = tree(
        {
            "lab.ini": "ini profiling_nsys_version=2025.20\n"
            """fine profiling_nsys_gui_version=v2026.2 profiling_capture_user='"1234"'\n""",
            "host_vars/yaml.yml": "profiling_users:\n  - ann\n  - 012345\n",
            "host_vars/fine.yml": "profiling_users: ['20231234', '012345']\n",
        }
    )
    entries = run_playbook(
        *map(replaying, ("ini", "yaml", "fine")), args=["-i", str(folder / "lab.ini")]
    ).report["hosts"]
    assert "write v2025.2 or v2025.20" in findings(entries["ini"])["bad_setting"]
    assert "5349 was read as a number" in findings(entries["yaml"])["bad_setting"]
    assert errors(entries["fine"]) == []


def test_a_release_that_is_a_number_is_refused_from_every_source(run_site, replaying, tree):
    folder = tree({"pins.yml": "profiling_nsys_version: 2025.20\n"})
    role = {"role": SETUP_ROLE, "vars": {"profiling_tool_versions": {"ncu": "{{ site_ncu }}"}}}
    play = {"hosts": "all", "gather_facts": False, "vars_files": [str(folder / "pins.yml")], "roles": [role]}
    extra = '{"site_ncu": 2025.20, "profiling_release_rules": [{"first": 2025.20, "reason": "slow"}]}'
    host = replaying("lab", nsys_gui_version=2025.20)

    done = run_site([play], host, args=["-e", extra])

    refused = re.findall(r"profiling_(\w+): [^;]*read as a number", done.output)
    assert set(refused) == {"nsys_version", "tool_versions", "release_rules", "nsys_gui_version"}
    assert (errors(done.report["hosts"]["lab"])[0], calls_of(host)) == ("bad_setting", [])


def test_a_vaulted_setting_is_read_and_never_shown(run_playbook, tmp_path):
    password = tmp_path / "password"
    password.write_text("open sesame")

    def vaulted(text):
        vault = Path(sys.prefix, "bin/ansible-vault")
        return {"__ansible_vault": run(vault, "encrypt", "--vault-password-file", password, stdin=text)}

    secret = vaulted("http://me:hunter2@127.0.0.1:9")
    hosts = [
        Host("good", {**NOWHERE, "profiling_proxy": secret}),
        Host("bad", {**NOWHERE, "profiling_source": vaulted("hunter2")}),
        Host("nested", {**NOWHERE, "profiling_files": [{"src": "a.deb", "sha256": secret}]}),
    ]
    done = run_playbook(*hosts, args=["--vault-password-file", str(password)])

    assert {name: errors(entry) for name, entry in done.report["hosts"].items()} == {
        "good": ["unreachable"],
        "bad": ["bad_setting"],
        "nested": ["bad_setting"],
    }
    assert "hunter2" not in done.output + str(done.report)


def test_acknowledged_hosts_are_in_the_report_and_a_limited_run_keeps_the_others(
    run_playbook, replaying, tmp_path
):
    gone = Host("gone", {**NOWHERE, "profiling_acknowledged": {"unreachable": "in repair"}})
    bare = replaying("bare", "first-run", acknowledged="tool_missing")
    options = {
        "playbook": "gpulab.profiling.doctor",
        "extra_vars": {"profiling_report_dir": str(tmp_path / "out")},
    }

    first, second = (run_playbook(gone, bare, args=["--limit", name], **options) for name in ("gone", "bare"))

    assert (first.exit_code, second.exit_code) == (0, 0)
    assert second.report["hosts"]["gone"] == first.report["hosts"]["gone"]
    assert [entry["verdict"] for entry in second.report["hosts"].values()] == ["not_ready", "unreachable"]
    assert json.loads((tmp_path / "out/facts/bare.json").read_text())["format"] == 1


def as_a_role(*more_tasks, **role):
    return [
        {"hosts": "all", "gather_facts": False, "roles": [{"role": SETUP_ROLE, **role}], "tasks": more_tasks}
    ]


def test_the_one_role_gives_one_verdict_the_report_and_the_play_back(run_site, replaying):
    new, old, away = replaying("new", "first-run"), replaying("old"), Host("away", dict(NOWHERE))
    show = {"ansible.builtin.debug": {"msg": "then {{ ansible_facts.gpulab_profiling_verdict }}"}}

    done = run_site(as_a_role(show), away, old, new)

    verdicts = {name: entry["verdict"] for name, entry in done.report["hosts"].items()}
    assert verdicts == {"away": "unreachable", "new": "limited", "old": "limited"}
    assert (done.output.count("\nProfiling: "), done.output.count("then limited")) == (1, 2)
    assert (done.exit_code, done.report["hosts"]["new"]["applied"], calls_of(old)) == (
        4,
        True,
        ["host_facts"],
    )


@pytest.mark.parametrize(
    ("args", "changes"),
    [
        ("--tags profiling_debug_access", {"group_members"}),
        ("--skip-tags profiling_tools,profiling_loaders", {"group_members"}),
        ("--tags gpus --skip-tags profiling_tools,profiling_loaders", {"group_members"}),
        ("--tags profiling_kernel", set()),
        ("--tags web", None),
        ("--skip-tags profiling", None),
    ],
)
def test_tags_choose_the_roles(run_site, replaying, args, changes):
    host = replaying("new", "first-run")
    show = {"ansible.builtin.debug": {"msg": "then {{ ansible_facts.gpulab_profiling_verdict or 'none' }}"}}
    done = run_site(as_a_role(show | {"tags": ["always"]}, tags=["gpus"]), host, args=args.split())
    assert "then none" in done.output, "a part of set-up gives later tasks no verdict"
    assert set(calls_of(host)) == (set() if changes is None else {"host_facts", *changes})


def test_a_run_can_fail_on_new_findings_alone(run_playbook, replaying, tmp_path):
    settings = {"profiling_report_dir": str(tmp_path / "report"), "profiling_fail_on": "new"}
    first = run_playbook(replaying("old"), extra_vars=settings)
    shutil.rmtree(tmp_path / "hosts")
    second = run_playbook(replaying("old"), extra_vars=settings)
    assert (first.exit_code, "see the new findings" in first.output, second.exit_code) == (2, True, 0)


def test_a_module_that_changes_a_host_gives_it_no_facts(run_site, replaying):
    answer = {"changed": True, "ansible_facts": {"profiling_report_dir": "/chosen"}}
    show = {
        "ansible.builtin.debug": {"msg": "then {{ ansible_facts.profiling_report_dir | default('none') }}"}
    }
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"gpulab.profiling.gui_port": None}, show]}
    done = run_site([play], replaying("lab", answers={"gui_port": [answer]}))
    assert ("changed=1" in done.output, "then none" in done.output) == (True, True)
