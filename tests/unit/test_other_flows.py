"""The doctor, capture, bundles and removal, against a host that answers from recordings."""

import json

import pytest

from plugins.module_utils._provisioner.readers import counters
from plugins.plugin_utils._cli import capture_playbook
from plugins.plugin_utils._provisioner.engine import saved_facts
from plugins.plugin_utils._provisioner.flows import (
    bundle,
    doctor,
    remove,
    setup,
)
from plugins.plugin_utils._provisioner.report import record, summary

from . import hosts
from .fake_remote import FakeHost, in_step, together
from .recordings import recorded
from .support import sample

DOWN = {"failed": True, "msg": "Connection refused", "cause": "source_unavailable"}


def examined(*recordings, **options):
    host = FakeHost(*recordings, **options)
    host.answers["tool_proof"] = recorded("first-run")["tool_proof"]
    host.take(doctor.examine)
    return host


def replayed(path, **settings):
    host = FakeHost(replay=str(path), **settings)
    host.take(doctor.examine)
    assert host.calls == []
    return host


def test_the_doctor_proves_afresh_and_stores_nothing():
    host = examined("rerun")
    assert (host.modules, host.state.plan) == (["host_facts", "tool_proof"], {})
    assert "keep" not in host.options_of("tool_proof")[0]


def test_the_doctor_asks_no_source_and_says_what_set_up_would_do():
    host = examined("first-run", facts=[{"system": {"privileged": False}}])
    assert (host.modules, host.changes, host.state.verdict) == (["host_facts"], [], "not_ready")
    assert host.found["command_missing"].remedy.startswith("Run set-up, which will install")
    assert {"tool_missing", "not_seen"} <= set(host.found)


def test_the_doctor_blames_no_source_for_a_fallback():
    host = examined("rerun", facts=[hosts.installed(hosts.distribution_copy(), command="/usr/bin/nsys")])
    assert host.found["tool_fallback"].evidence == "nsys 2022.4.2 is the distribution's own package."


def test_a_passed_proof_does_not_make_a_release_that_hangs_ready():
    host = FakeHost("rerun", facts=[hosts.installed(hosts.copy("2022.4.2"))])
    host.answers["tool_proof"] = [{"measured": hosts.measured()}]
    host.take(doctor.examine)
    assert host.state.proofs[0]["status"] == "passed"
    assert (host.state.verdict, "hangs" in host.found["tool_unreliable"].evidence) == ("limited", True)


def test_the_tool_of_an_error_is_examined_too():
    host = FakeHost("rerun", error="ptrace: Operation not permitted.", prove="never")
    host.answers["host_facts"][0]["ansible_facts"]["gpulab_profiling"]["tools"] = hosts.facts("debian12")[
        "tools"
    ]
    host.take(doctor.examine)
    assert host.options_of("host_facts")[0]["tools"] == ["nsys", "cuda_gdb"]
    assert host.state.settings["profiling_debug_attach"]


def test_a_replay_gives_the_same_findings_without_the_host(tmp_path):
    host = examined("rerun")
    saved = saved_facts.Saved("lab", host.facts, host.state.settings, host.state.measurements)
    saved_facts.save(tmp_path / "lab.json", saved)
    again = replayed(tmp_path / "lab.json")
    assert (again.state.findings, again.state.proofs) == (host.state.findings, host.state.proofs)
    assert again.state.replay_of == "lab"


def saved_h100(tmp_path, **changes):
    facts = {**json.loads(sample("h100-facts-after.json")), **changes}
    measurements = {proof["name"]: proof["measured"] for proof in facts["proofs"]}
    host = {
        "name": "h100",
        "facts": facts,
        "settings": {"profiling_tools": "nsys,ncu"},
        "measurements": measurements,
    }
    (tmp_path / "h100.json").write_text(json.dumps({"format": 1, "host": host}))
    return tmp_path / "h100.json"


def test_facts_that_were_saved_before_a_fact_was_added_still_replay(tmp_path):
    assert "ours_enabled" not in sample("h100-facts-after.json")
    host = replayed(saved_h100(tmp_path))
    assert [proof["status"] for proof in host.state.proofs] == ["passed"] * 3
    assert host.state.verdict == "limited"


def test_facts_that_were_saved_with_releases_as_numbers_still_replay(tmp_path):
    path = saved_h100(tmp_path)
    saved = json.loads(path.read_text())
    rules = [{"first": 2023.4, "last": 2023.4, "effect": "known_bad", "reason": "it is slow"}]
    saved["host"]["settings"] |= {"profiling_nsys_version": 2023.4, "profiling_release_rules": rules}
    path.write_text(json.dumps(saved))
    assert replayed(path).found["tool_known_bad"].evidence == "nsys 2023.4.4 is in use, but it is slow."


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"system": {}}, "facts.system.kernel.arch is missing"),
        ({"gpus": "H100"}, "facts.gpus is no list"),
        ({"tools": {}}, "its facts do not describe that tool"),
    ],
)
def test_saved_facts_that_are_damaged_are_refused_by_field(tmp_path, changes, words):
    assert words in replayed(saved_h100(tmp_path, **changes)).found["bad_setting"].evidence


def test_only_the_doctor_replays(tmp_path):
    host = FakeHost("rerun", replay=str(saved_h100(tmp_path)))
    host.take(setup.assess)
    assert (list(host.found), host.calls) == (["bad_setting"], [])


def capturing(tmp_path, **options):
    return FakeHost("capture", report_dir=str(tmp_path), **{"capture_command": "./train 1", **options})


def test_a_capture_is_judged_fetched_and_described(tmp_path):
    host = capturing(tmp_path, capture_user="bob")
    lines = host.take(capture_playbook.profile)["lines"]
    [options] = host.options_of("run_capture")
    assert (options["command"], options["user"]) == (["./train", "1"], "bob")
    suffixes = sorted(path.suffix for path in tmp_path.glob("captures/lab/*"))
    assert suffixes == [".html", ".json", ".log", ".nsys-rep"]
    assert lines[-2].endswith("it opens in nsys-ui 2026.1.0 or newer.")
    assert "Python functions:" in lines
    assert "its report is left on the host as /remote/report" in host.logged[-1]


def test_braces_that_ansible_took_for_a_template_are_told(tmp_path):
    host = capturing(tmp_path, check_mode=True)
    host.as_typed = {"profiling_capture_command": "./train {{1}}"}
    host.take(capture_playbook.profile)
    assert "!unsafe" in host.found["command_templated"].remedy


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"capture_command": None}, ["bad_setting"]),
        ({"facts": [{"slurm": {"state": "idle"}}]}, ["capture_impossible"]),
        ({"check_mode": True}, []),
    ],
)
def test_a_capture_that_must_not_run_does_not(tmp_path, options, expected):
    host = capturing(tmp_path, **options)
    host.take(capture_playbook.profile)
    assert (list(host.found), "run_capture" in host.modules, list(tmp_path.iterdir())) == (
        expected,
        False,
        [],
    )


def test_a_capture_that_cannot_start_says_why(tmp_path):
    host = capturing(tmp_path)
    host.answers["run_capture"] = [{"measured": {"user": "ann", "error": "./train is not a program"}}]
    host.take(capture_playbook.profile)
    assert host.found["capture_impossible"].evidence == "As ann: ./train is not a program."


def gathering(tmp_path, name, online=True, **options):
    host = FakeHost("bundle", name=name, bundle_dir=str(tmp_path), **options)
    host.answers["package_offers"] = host.answers["package_offers"] if online else [DOWN]
    return host


def gather(*fleet):
    return in_step(together(*fleet), bundle.state_needs, bundle.choose, bundle.gather)


def test_the_first_host_with_a_network_gathers_for_its_platform(tmp_path):
    fleet = gathering(tmp_path, "offline", False), gathering(tmp_path, "first"), gathering(tmp_path, "second")
    results = gather(*fleet)
    assert [host.modules.count("package_download") for host in fleet] == [0, 1, 0]
    assert [host.state.fails for host in fleet] == [False] * 3
    assert results[0]["msg"] == "first gathers for debian-12-x86_64"
    manifest = json.loads((tmp_path / "debian-12-x86_64.json").read_text())["bundle"]
    assert manifest["tools"]["nsys"]["release"] == "2026.1.0"
    assert any(name.startswith("libdw1_") for name in manifest["packages"])
    assert gather(gathering(tmp_path, "again"))[0]["changed"] is False


def test_a_bundles_release_suits_the_hosts_without_a_network(tmp_path):
    online = gathering(tmp_path, "online", check_mode=True)
    listing = online.answers["package_offers"][1]
    listing["offers"][0]["simulation"] = listing["offers"][1]["simulation"]
    results = gather(online, gathering(tmp_path, "v100", False, gpu="volta"))
    assert ("nsys 2025.1.1" in results[0]["msg"], list(tmp_path.iterdir())) == (True, [])


def test_a_platform_without_any_network_fails(tmp_path):
    [host] = fleet = [gathering(tmp_path, "offline", False)]
    gather(*fleet)
    assert (list(host.found), "Connection refused" in host.state.findings[0].evidence) == (
        ["tool_unavailable"],
        True,
    )


def test_set_up_checks_a_bundle_before_it_sends_it(tmp_path):
    gather(gathering(tmp_path, "online"))
    (tmp_path / "debian-12-x86_64.tar").write_text("damaged")
    host = FakeHost("first-run", source="bundle", bundle_dir=str(tmp_path))
    host.take(setup.assess)
    assert (list(host.found), host.modules) == (["bad_file"], ["host_facts"])


def removed(changes=None, **settings):
    host = FakeHost("removal", **settings)
    host.answers["undo"][0].update(changes or {})
    host.take(remove.remove_all)
    return host, summary.render({"lab": record.host_record(host.state, None, "", False)})


def test_removal_lists_what_it_undid_and_a_stray_variable_does_not_spoil_it():
    host, shown = removed(enabled=True)
    assert (host.modules, shown.splitlines()[0]) == (["undo"], "Removal: 1 clean")
    assert "lab: take ann out of debug" in shown


@pytest.mark.parametrize(
    ("changes", "expected", "outcome"),
    [
        (
            {"kept": [{"kind": "group", "name": "debug", "reason": "used", "failed": False}]},
            "left_in_place",
            "partly",
        ),
        (
            {"kept": [{"kind": "file", "name": "/x", "reason": "busy", "failed": True}]},
            "step_failed",
            "error",
        ),
        ({"entries": [f"file {counters.OPTION_FILE}"]}, "counters_await_reboot", "partly"),
    ],
)
def test_what_outlasts_a_removal_is_named(changes, expected, outcome):
    host, shown = removed(changes)
    assert (list(host.found), shown.startswith(f"Removal: 1 {outcome}")) == ([expected], True)
