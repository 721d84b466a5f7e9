"""Root causes, errors, acknowledgements, and the faults round the tools."""

import json
from xml.etree import ElementTree

import pytest

from plugins.module_utils._provisioner.facts import (
    repositories as reader,
)
from plugins.plugin_utils._common.finding_kinds import KINDS
from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.engine import (
    file_names,
    saved_facts,
)
from plugins.plugin_utils._provisioner.model.catalog import TOOLS
from plugins.plugin_utils._provisioner.report import junit, summary
from plugins.plugin_utils._provisioner.rules.diagnosis import (
    error_lines,
    machine,
    repositories,
    root_causes,
)
from plugins.plugin_utils._provisioner.rules.platforms import (
    sources,
    systems,
)
from plugins.plugin_utils._provisioner.rules.releases import copies_in_use
from plugins.plugin_utils._provisioner.rules.roles.tools import command
from plugins.plugin_utils._provisioner.settings import schema

from . import hosts
from .hosts import copy, installed, lookup, make
from .records import PASSED, entry, finding
from .shop import choose
from .support import ids, sample

CUDA = "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/x86_64"


def test_a_cause_is_reported_once_and_as_gravely_as_its_worst_symptom():
    record = entry(finding("no_samples", tool="nsys"), finding("paranoid_too_strict"))
    [cause] = record["findings"]
    assert (cause["id"], cause["severity"], ids(cause["symptoms"])) == (
        "paranoid_too_strict",
        "error",
        ["no_samples"],
    )
    assert record["verdict"] == "not_ready"


def test_one_tools_fault_explains_no_others_failure_and_a_dead_gpu_explains_all():
    failures = [finding("proof_failed", tool="ncu"), finding("proof_failed", tool="cupti")]
    assert len(root_causes.group_by_cause([*failures, finding("tool_library_missing", tool="ncu")])) == 2
    assert len(root_causes.group_by_cause([*failures, finding("gpu_unusable")])) == 1


def test_the_table_of_root_causes_names_only_findings_that_exist():
    named = {name for symptom, causes in root_causes.CAUSES.items() for name in (symptom, *causes)}
    assert named <= set(KINDS)


def test_the_summary_says_where_an_error_is_explained_or_that_it_is_unknown():
    [known] = error_lines.recognise("bash: ncu: command not found")
    records = {
        name: entry(finding("tool_missing", tool=tool), error_lines=[known.line])
        for name, tool in (("a", "ncu"), ("b", "cupti"))
    }
    assert summary.render(records).endswith(
        "a: explained by tool_missing\n  b: none of its known causes was found"
    )
    assert error_lines.recognise(sample("nsys-status-2022.4.2-level0.txt")) == []
    assert "does not know this error" in summary.render({"a": entry(error_lines=[])})


def test_an_acknowledged_finding_stays_in_the_verdict_and_fails_no_run():
    found = [finding("no_samples", tool="nsys"), finding("paranoid_too_strict")]
    known = entry(*found, acknowledged={"paranoid_too_strict": "policy"})
    assert (known["verdict"], known["fails"], known["findings"][0]["acknowledged"]) == (
        "not_ready",
        False,
        "policy",
    )
    assert entry(*found, finding("gpu_unusable"), acknowledged={"paranoid_too_strict": ""})["fails"]


def test_junit_fails_where_the_run_does_and_keeps_text_as_text():
    failed = {**PASSED, "status": "failed"}
    records = {
        "a<&\x1b": entry(finding("no_report", "<b>\x00"), proofs=[failed]),
        "gone": entry(finding("unreachable"), observed=False, proofs=[]),
        "limited": entry(finding("no_call_stacks"), proofs=[failed]),
    }
    suites = ElementTree.fromstring(junit.render(records))
    totals = {name: suites.get(name) for name in ("tests", "failures", "errors", "skipped")}
    assert totals == {"tests": "5", "failures": "2", "errors": "1", "skipped": "1"}
    assert "<b>" in suites.find(".//failure").text


def test_no_hosts_name_chooses_a_path_or_shares_a_file():
    names = [
        file_names.file_name(name) for name in ("node-1.lab", "../x", ".._x", "..", "a/b", "a_b", "x" * 300)
    ]
    assert names[0] == "node-1.lab"
    assert len(set(names)) == len(names)
    assert not any("/" in name or name.startswith(".") or len(name) > 120 for name in names)


def test_saved_facts_hold_no_password_and_set_nothing_but_what_findings_need(tmp_path):
    written = {"profiling_proxy": "http://a:secret@proxy", "profiling_proof_prefix": "env TOKEN=secret"}
    settings = saved_facts.settings_to_save(schema.load(written), written)
    saved_facts.save(
        tmp_path / "a.json",
        saved_facts.Saved("a", {**make().facts, "sudo_path": "http://a:secret@mirror/"}, settings, {}),
    )
    assert "secret" not in (tmp_path / "a.json").read_text()
    saved = saved_facts.load(tmp_path / "a.json")
    saved.settings["profiling_report_dir"] = "/tmp/elsewhere"
    merged = saved.over(schema.load({}))
    assert (merged.report_dir.name, bool(merged.proof_prefix)) == ("profiling-report", True)


@pytest.mark.parametrize(
    "content", ["", "[]", json.dumps({"format": 2, "host": {}}), '{"format": 1, "host": {}}']
)
def test_a_file_that_is_not_saved_facts_is_refused(tree, content):
    with pytest.raises(Stop, match="profiling_replay"):
        saved_facts.load(tree({"a.json": content}) / "a.json")


WRAPPER = copy("0", path="/usr/local/cuda/bin/nsys", version="12.8", error="hasn't been installed")
OWN = copy("2020.5.3", "armv8", root_owned=False)


@pytest.mark.parametrize(
    ("patches", "release", "found"),
    [
        ([], None, ["tool_missing"]),
        ([hosts.nsys(copies=[WRAPPER], by_user={"ann": lookup(WRAPPER["path"])})], None, ["tool_broken"]),
        ([hosts.V100, installed(copy("2026.5.1"))], "2026.5.1", ["tool_unfit"]),
        (
            [hosts.XAVIER_NX, hosts.nsys(copies=[OWN], by_user={"ann": lookup(OWN["path"])})],
            "2020.5.3",
            ["tool_known_bad"],
        ),
    ],
)
def test_the_doctor_judges_the_copy_in_use(patches, release, found):
    choices, lacking = copies_in_use.in_use(make("ubuntu2204", *patches), ["nsys"])
    choice = choices.get("nsys")
    assert (choice and choice.release, ids(choice.findings if choice else lacking)) == (release, found)


def test_on_a_noexec_tmp_the_debugger_gets_a_folder_of_its_own():
    gdb = "/usr/bin/cuda-gdb"
    present = {"copies": [copy("0", None, path=gdb, version="11.8")], "commands": {gdb: gdb}}
    host = make("debian12", {"tools": {"cuda_gdb": present}, "shared_files": {"noexec": True}})
    outcome = command.decide(host, TOOLS["cuda_gdb"], choose(host, "cuda_gdb"))
    assert (ids(outcome.findings), outcome.plan["launchers"][0]["own_tmpdir"]) == (["tmp_noexec"], True)


@pytest.mark.parametrize(
    ("system", "url", "keys", "expected"),
    [
        ("ubuntu2204", CUDA, [systems.APT_KEY.fingerprint], []),
        ("ubuntu2204", CUDA, [sources.DEVTOOLS_KEY], ["repository_key_missing"]),
        ("ubuntu2204", CUDA, None, []),
        ("ubuntu2204", CUDA.replace("developer.download.nvidia.com", "mirror.example"), [], []),
        ("debian13", CUDA, [systems.APT_KEY.fingerprint], ["repository_key_weak"]),
    ],
)
def test_the_keys_of_nvidias_repositories(system, url, keys, expected):
    listed = {"repositories": {"nvidia": [{"url": url, "file": "cuda.list", "keys": keys}]}}
    assert ids(repositories.findings(make(system, listed))) == expected


def test_a_repositorys_address_is_kept_without_its_secrets(tree):
    line = "deb https://me:secret@mirror.example/secret/compute/cuda/repos/debian12/x86_64?secret /\n"
    [found] = reader.describe(tree({"etc/apt/sources.list": line}))["nvidia"]
    assert found["url"] == "https://mirror.example/.../compute/cuda/repos/debian12/x86_64"


def test_a_jetsons_clock_that_is_months_behind():
    [found] = repositories.findings(make("ubuntu2004", {"clock_offset": -200 * 86400}))
    assert "200 days behind" in found.evidence


@pytest.mark.parametrize(
    ("patch", "group", "expected"),
    [
        ({}, "debug", ["login_predates_group"]),
        ({}, "video", []),
        ({}, "gpu-counters", ["login_needed"]),
        (hosts.XAVIER_NX, "video", ["login_needed"]),
    ],
)
def test_an_old_login_is_a_limit_only_where_the_group_opens_something(patch, group, expected):
    stale = {
        "processes": {
            "stale_logins": [{"user": "ann", "group": group, "programs": ["bash"], "vscode": False}]
        }
    }
    assert ids(machine.findings(make("ubuntu2204", patch, stale), ["nsys"])) == expected


def test_the_summary_does_not_deny_an_nsys_when_only_the_release_asked_for_is_absent():
    def line(finding_id):
        return summary.render(
            {"a": entry(finding(finding_id, tool="nsys"), choices={}, proofs=[])}
        ).splitlines()[2]

    assert line("tool_missing").endswith("no nsys")
    assert line("tool_unavailable").endswith("no nsys that fits")
