"""Faults around the tools: each from the fact that shows it to the words that name it."""

import pytest
from ansible.errors import AnsibleConnectionFailure

from plugins.plugin_utils._provisioner.ansible_adapter import remote
from plugins.plugin_utils._provisioner.flows import setup
from plugins.plugin_utils._provisioner.model.plan import ALL_ROLES
from plugins.plugin_utils._provisioner.rules import decide, failures
from plugins.plugin_utils._provisioner.rules.proofs import causes

from . import hosts
from .fake_remote import FakeHost
from .shop import choose

QT = "/opt/nvidia/nsight-systems/2024.6.2/host-linux-x64"
LAUNCHER = {"launchers": [{"program": "/opt/viewer", "library_path": "/opt/lib"}]}
CLASH = {"text": None, "taken": False, "hides": None, "missing": [], "undefined": ["tabs"], "winners": {}}
TARGET = {
    "nc": "/bin/nc",
    "sshd": "/sshd",
    "sshd_error": None,
    "sftp": "x",
    "sftp_missing": False,
    "firewall": None,
}
SITES_OPTION = {"file": "/etc/modprobe.d/site.conf", "module": "nvidia", "value": 1, "effective": True}
LATE_PTRACE = hosts.paranoid(0, {"/etc/sysctl.d/zz.conf": 2})["kernel"]["perf_event_paranoid"]
CASES = {
    "bundled_libraries_global": (
        {"library_folders": {"by_user": {"ann": [QT]}}},
        {},
        "ann's LD_LIBRARY_PATH",
    ),
    "counters_conflict": (
        {"counters": {"assignments": [SITES_OPTION]}},
        {"gpu_counters": "everyone"},
        "site.conf",
    ),
    "dcgm_running": ({"processes": {"dcgm": ["nv-hostengine"]}}, {"tools": "ncu"}, "nv-hostengine"),
    "home_closed_to_root": (
        {"home_trouble": {"ann": {"path": "/h", "state": "closed_to_root"}}},
        {},
        "ann (/h)",
    ),
    "home_unusable": ({"home_trouble": {"ann": {"path": "/h", "state": "hung"}}}, {}, "does not answer"),
    "launcher_missing": ({"launchers": {"/usr/local/bin/viewer": CLASH}}, LAUNCHER, "/opt/viewer"),
    "library_clash": ({"launchers": {"/usr/local/bin/viewer": CLASH}}, LAUNCHER, "the symbol tabs"),
    "login_shell_noisy": (
        {"remote_target": TARGET, "shell_noise": {"ann": 8}},
        {"tools": "remote_target"},
        "ann",
    ),
    "package_lock_held": ({"processes": {"package_lock": "apt (process 7)"}}, {}, "process 7"),
    "ptrace_too_strict": ({"kernel": {"ptrace_scope": LATE_PTRACE}}, {"debug_attach": True}, "zz.conf"),
    "repository_conflict": (
        {"repositories": {"conflicts": [{"url": "u", "files": ["a", "b"]}]}},
        {},
        "a and b",
    ),
    "shared_files_closed": ({"shared_files": {"paths": {"/tmp/nvidia": "private"}}}, {}, "/tmp/nvidia"),
    "source_altered, enabled": ({"repositories": {"ours_enabled": ["/etc/ours.repo"]}}, {}, "/etc/ours.repo"),
    "source_altered, deleted": ({"ledger": {"lost_sources": ["/etc/key.gpg"]}}, {}, "/etc/key.gpg"),
    "vscode_absent": ({}, {"tools": "vscode"}, "for ann"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_fault_is_named_with_its_evidence(case):
    finding_id, (patch, settings, words) = case.partition(",")[0], CASES[case]
    tools = hosts.installed(hosts.copy("2026.1.3"))
    tools["tools"]["cuda_gdb"] = {"copies": [hosts.copy("0", None, path="/opt/cuda-gdb", version="13.0")]}
    host = hosts.make("debian12", tools, patch, **settings)
    choices = {name: choose(host, name) for name in ("nsys", "cuda_gdb")}
    findings = decide.decide(host, ALL_ROLES, choices).findings
    assert [words in found.evidence for found in findings if found.id == finding_id].count(True) == 1


def test_a_lock_that_another_user_left():
    said = "==ERROR== InterprocessLockFailed: /tmp/nsight-compute-lock"
    assert causes.by_message(hosts.make(), said, said).id == "shared_lock_refused"


def test_what_a_source_says_of_itself_reaches_the_report():
    host = FakeHost("first-run")
    host.answers["package_offers"][1]["notes"] = ["cannot read the repository theirs"]
    host.take(setup.assess)
    assert "the repository theirs" in host.found["source_note"].evidence


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ssh: connect to host lab port 22: No route to host", "unreachable"),
        ("Timeout (12s) waiting for privilege escalation prompt", "needs_root"),
        ("Failed to create temporary directory", "cannot_write"),
    ],
)
def test_a_failure_of_ansibles_connection(message, expected):
    assert remote._connection_finding(AnsibleConnectionFailure(message)).id == expected


@pytest.mark.parametrize(
    ("message", "remedy"),
    [
        ("sudo: a password is required", "Add -K"),
        ("sudo-rs: interactive authentication is required", "Add -K"),
        ("Incorrect sudo password", "Give the password"),
        ("Duplicate become password prompt encountered waiting for become success.", "Give the password"),
        ("Premature end of stream waiting for become success.\nbob is not in the sudoers file.", "allows"),
        ("sudo-rs: I'm sorry bob. I'm afraid I can't do that", "allows"),
        ("/bin/sh: 1: sudo: not found", "Install sudo"),
        ("Timeout (12s) waiting for privilege escalation prompt", "`sudo true`"),
    ],
)
def test_each_refusal_of_root_has_its_own_remedy(message, remedy):
    assert remedy in failures.root_refused(message).remedy


def test_a_warning_about_sudoers_does_not_hide_that_python_is_missing():
    said = "/etc/sudoers:9:10: unknown setting: 'requiretty'\n/bin/sh: 1: /usr/bin/python3: not found"
    assert failures.root_refused(said) is None
