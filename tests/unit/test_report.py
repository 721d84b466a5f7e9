"""Verdicts, the closing summary and report.json."""

import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from plugins.plugin_utils._common import findings
from plugins.plugin_utils._common.finding_kinds import KINDS
from plugins.plugin_utils._provisioner.engine import saved_facts
from plugins.plugin_utils._provisioner.engine.state import State
from plugins.plugin_utils._provisioner.report import file, page, summary
from plugins.plugin_utils._provisioner.rules import failures

from . import hosts
from .records import PASSED, SCHEMA, entry, finding
from .support import ids


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([], "ready"),
        (["home_unusable", "paranoid_more_open", "platform_unknown"], "ready"),
        (["user_unknown"], "limited"),
        (["paranoid_in_container"], "limited"),
        (["tegra_needs_root", "user_unknown"], "limited"),
        (["proof_not_run", "paranoid_in_container"], "unproved"),
        (["proof_not_run", "gpu_unusable"], "not_ready"),
        (["no_report", "bad_setting"], "error"),
        (["platform_unsupported"], "error"),
        (["unreachable", "step_failed"], "unreachable"),
    ],
)
def test_the_worst_finding_decides_the_verdict(found, expected):
    assert findings.verdict(found) == findings.verdict(reversed(found)) == expected


def test_errors_and_only_errors_fail_a_run_by_default():
    failing = {name for name, kind in KINDS.items() if kind.verdict in hosts.make().settings.fail_on}
    assert failing == {name for name, kind in KINDS.items() if kind.severity == "error"}


@pytest.mark.parametrize(
    ("cause", "message", "expected"),
    [
        *((cause, "It broke.", failures.FINDING_IDS.get(cause, cause)) for cause in failures.REMEDIES),
        ("failed", "It broke.", "step_failed"),
        (None, "It broke.", "step_failed"),
        ("source_unavailable", "write (28: No space left on device)", "cannot_write"),
        ("failed", "[Errno 30] Read-only file system: '/etc/x'", "cannot_write"),
    ],
)
def test_a_modules_failure_becomes_a_finding(cause, message, expected):
    found = failures.finding(cause, message)
    assert (found.id, findings.verdict([found.id])) == (expected, "error")


def test_a_stop_is_not_buried_under_what_set_up_meant_to_cure():
    state = State("setup", [], "", [], plan={"kernel": {"value": 1}})
    state.add([findings.curable("tool_missing", "Absent.", "install it"), finding("user_unknown")])
    state.stop(finding("wrong_key"))
    assert (ids(state.findings), state.plan, state.verdict) == (["user_unknown", "wrong_key"], {}, "error")


def test_a_record_has_the_public_fields_with_the_gravest_finding_first():
    found = entry(finding("source_note"), finding("no_samples"), finding("user_unknown"), patch=hosts.ARM)
    assert {"verdict", "platform", "tools", "findings", "proofs"} <= set(json.loads(json.dumps(found)))
    assert {"kind": "sbsa", "arch": "aarch64", "container": None, "wsl2": False}.items() <= found[
        "platform"
    ].items()
    assert ids(found["findings"]) == ["no_samples", "user_unknown", "source_note"]
    assert set(found["findings"][0]) == {
        "id",
        "severity",
        "tool",
        "evidence",
        "remedy",
        "symptoms",
        "acknowledged",
        "users",
        "lines",
    }


def test_cached_facts_are_not_reported_for_a_host_that_was_not_reached():
    assert entry(finding("unreachable"), observed=False)["platform"] is None


def test_the_summary_has_a_line_a_host_then_each_finding_with_its_remedy():
    records = {
        "ws1": entry(),
        "orin": entry(finding("tegra_needs_root", "Root only."), patch=hosts.jetson("36.4.3")),
        "gone": entry(finding("unreachable", "No route."), observed=False, choices={}, proofs=[]),
    }
    assert summary.render(records).splitlines() == [
        "Profiling: 1 ready, 1 limited, 1 unreachable",
        "",
        "  ws1   ready        debian 12, x86_64          nsys 2025.3.1 as ann: 400 samples",
        "  orin  limited      debian 12, aarch64 jetson  nsys 2025.3.1 as ann: 400 samples",
        "  gone  unreachable",
        "",
        "[error] unreachable on gone",
        "  No route.",
        "  Remedy: Do this.",
        "",
        "[warning] tegra_needs_root on orin",
        "  Root only.",
        "  Remedy: Do this.",
    ]


CHANGES = [{"id": "tool_missing", "change": "install nsys"}]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"proofs": [{**PASSED, "reused": True}]}, "(on 2026-12-01)"),
        ({"proofs": [{"name": "nsys", "tool": "nsys", "status": "not_run"}]}, "not proved"),
        ({"changes": CHANGES, "check_mode": True}, "Would change:\n  ws1: install nsys"),
        ({"changes": CHANGES, "applied": True}, "Changed:\n  ws1: install nsys"),
        ({"changes": CHANGES}, "Planned, but the run could not do all of it:\n  ws1: install nsys"),
    ],
)
def test_the_summary_claims_no_more_than_happened(fields, expected):
    assert expected in summary.render({"ws1": entry(**fields)})


def test_a_finding_that_a_hundred_hosts_share_is_shown_once():
    text = summary.render({f"node{number}": entry(finding("user_unknown")) for number in range(100)})
    assert text.count("Remedy") == 1
    assert "node7 and 92 more" in text


@pytest.mark.parametrize(
    "control", ["\x1b[2J", "\r", "\n", "\x08", "\x9b", "\u2028", "\u202e", "\udcff"], ids=ascii
)
def test_control_characters_from_a_host_stay_text(control):
    def render(text):
        changes = [{"id": "tool_missing", "change": text}]
        found = entry(finding("no_report", text), patch={"distribution": {"name": text}}, changes=changes)
        return summary.render({"ws1": found})

    text = render(f"before{control}after")
    assert text.replace("\n", "").isprintable()
    assert text.count("\n") == render("plain").count("\n")
    assert text.count("after") == 3


def read(folder):
    return json.loads((folder / "report.json").read_text())


def test_a_second_run_replaces_its_own_hosts_and_keeps_the_rest(tmp_path):
    folder = tmp_path / "new/report"
    broken = entry(finding("no_samples"), patch=hosts.paranoid(3))
    assert file.merge(folder, {"a": broken, "b": broken}) is None
    assert file.merge(folder, {"a": entry(finding("dcgm_running"))}) is None
    kept = read(folder)["hosts"]
    assert (kept["a"]["verdict"], kept["b"]) == ("ready", broken)
    assert kept["a"]["since_last_run"] == {
        "time": broken["time"],
        "differences": {"verdict": ["not_ready", "ready"], "perf_event_paranoid": [3, 1]},
        "new_findings": ["dcgm_running"],
        "gone_findings": ["no_samples"],
    }
    assert sorted(path.name for path in folder.iterdir()) == ["junit.xml", "report.html", "report.json"]
    jsonschema.validate(read(folder), SCHEMA)


def test_what_is_known_of_a_host_outlasts_runs_that_cannot_observe_it(tmp_path):
    seen, away = entry(), entry(finding("unreachable"), observed=False, choices={}, proofs=[])
    for record in (seen, away, away):
        file.merge(tmp_path, {"a": record})
    assert read(tmp_path)["hosts"]["a"]["last_seen"]["tools"] == seen["tools"]
    assert "last observed" in (tmp_path / "report.html").read_text()

    file.merge(tmp_path, {"a": entry(release="2026.1.3")})
    back = read(tmp_path)["hosts"]["a"]
    assert (back["last_seen"], back["since_last_run"]["differences"]["nsys"]) == (
        None,
        ["2025.3.1", "2026.1.3"],
    )


def test_the_page_shows_a_symptom_that_only_one_host_of_a_group_has(tmp_path):
    cause = finding("paranoid_too_strict")
    file.merge(tmp_path, {"a": entry(cause), "b": entry(cause, finding("no_call_stacks", "No stacks."))})
    assert "As a result: No stacks." in (tmp_path / "report.html").read_text()


def test_an_entry_without_last_seen_is_kept(tree):
    older = {field: value for field, value in entry().items() if field != "last_seen"}
    folder = tree({"report.json": json.dumps({"format": 1, "hosts": {"a": older}})})
    assert file.merge(folder, {"b": entry()}) is None
    assert read(folder)["hosts"]["a"] == entry()


def test_a_replay_leaves_the_report_with_the_next_run(tmp_path):
    file.merge(tmp_path, {"a (replay)": entry()})
    file.merge(tmp_path, {"b": entry()})
    assert list(read(tmp_path)["hosts"]) == ["b"]


def test_runs_that_end_at_once_lose_no_host(tmp_path):
    names = [f"node{number}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: file.merge(tmp_path, {name: entry()}), names))
    assert set(read(tmp_path)["hosts"]) == set(names)


@pytest.mark.parametrize(
    "content",
    [
        "",
        '{"format": 1, "ho',
        "[]",
        '{"format": 2, "hosts": {}}',
        '{"format": 1, "hosts": null}',
        '{"format": 1, "hosts": {"b": {}}}',
    ],
)
def test_a_report_that_cannot_be_read_is_set_aside(tree, content):
    folder = tree({"report.json": content})
    warning = file.merge(folder, {"a": entry()})
    (aside,) = folder.glob("report.*.json")
    assert aside.name in warning
    assert (aside.read_text(), read(folder)["hosts"]) == (content, {"a": entry()})


@pytest.mark.parametrize(
    ("name", "ours"), [("junit.xml", "junit.gpulab.xml"), ("report.html", "report.gpulab.html")]
)
def test_somebody_elses_file_keeps_its_place(tree, name, ours):
    theirs = '<testsuites name="pytest"><title>Profiling report</title>'
    folder = tree({name: theirs})
    for host in ("first-host", "second-host"):
        assert file.merge(folder, {host: entry()}).endswith(f"this run wrote {ours}")
    assert ((folder / name).read_text(), "second-host" in (folder / ours).read_text()) == (theirs, True)
    assert len(list(folder.iterdir())) == 4


def test_saved_facts_replace_only_saved_facts(tree):
    folder = tree({"a.json": '{"ansible_facts": {}}'})
    for name in ("a", "a", "b", "b"):
        saved_facts.save(folder / f"{name}.json", saved_facts.Saved(name, {}, {}, {}))
    assert sorted(path.name for path in folder.iterdir()) == ["a.gpulab.json", "a.json", "b.json"]
    assert (folder / "a.json").read_text() == '{"ansible_facts": {}}'


def test_no_view_holds_a_secret_whatever_finding_brought_it(tmp_path):
    said = "http://ann:hunter2/x@proxy.example refused https://files.example/nsys.deb?token=hunter2"
    file.merge(tmp_path, {"a": entry(finding("step_failed", said))})
    views = [path.read_text() for path in tmp_path.iterdir()]
    assert [("files.example/nsys.deb" in view, "hunter2" in view) for view in views] == [(True, False)] * 3


def test_on_the_page_no_stop_is_left_behind_a_commands_own_line():
    found = finding("tmp_full", remedy="Run `unset TMPDIR`. Then log in.")
    assert ">unset TMPDIR</code>Then log in.<" in page.render({"a": entry(found)})
