"""Set-up's steps, against a host that answers from recordings."""

import pytest

from plugins.plugin_utils._common.findings import Finding, Stop
from plugins.plugin_utils._provisioner.flows import setup

from . import hosts
from .fake_remote import FakeHost, in_step, together
from .recordings import facts_in, recorded

NO_HOLDER = {"package": None, "refusal": "the package manager knows no package that holds it"}
NO_REPORT = {"measured": hosts.measured(report=None, exported=False)}
PASS = {"measured": hosts.measured()}


def install_planned(host):
    host.take(setup.install, **host.state.plan["tools"]["installs"][0])
    host.take(setup.plan_from_installed_files)
    host.take(setup.install, **host.state.plan["loaders"])


def test_a_first_run_installs_the_current_nsys_then_its_library_and_proves_it():
    host = FakeHost("first-run")
    host.take(setup.assess)
    assert (list(host.state.plan), host.state.proofs) == (["debug_access", "tools"], [])

    install_planned(host)
    host.take(setup.conclude)

    assert [(options["specs"], options["libraries"]) for options in host.options_of("packages")] == [
        (["nsight-systems-cli-2026.1.0=2026.1.0.0-261037166530v0"], []),
        ([], ["libdw.so.1"]),
    ]
    assert "install libdw1, for libdw.so.1" in host.changes
    assert (host.state.applied, host.state.verdict, host.modules.count("host_facts")) == (True, "limited", 3)
    assert host.options_of("tool_proof")[0]["keep"]["name"] == "nsys"


@pytest.mark.parametrize("install", [None, {"failed": True, "msg": "dpkg broke"}], ids=["works", "fails"])
def test_the_package_modules_share_their_indexes_until_the_run_ends(install):
    host = FakeHost("first-run")
    host.answers["packages"][1] = install or host.answers["packages"][1]
    host.take(setup.assess)
    assert host.discarded == []

    install_planned(host)
    host.take(setup.conclude)

    assert {options["access"]["run_id"] for _, options in host.calls if "access" in options} == {
        host.state.id
    }
    assert host.discarded == [f"/var/tmp/gpulab-profiling-packages-run-{host.state.id}"]


def test_a_rerun_is_one_step_and_one_module_call():
    host = FakeHost("rerun")
    assert host.take(setup.assess) == {"changed": False}
    assert (host.modules, host.state.as_fact()["has_work"]) == (["host_facts"], False)
    assert host.discarded == []

    host.take(setup.conclude)
    assert [proof.get("reused") for proof in host.state.proofs] == [True, None], "the second needs a GPU"


def test_check_mode_proves_nothing_and_counts_what_the_plan_would_cure_as_cured():
    host = FakeHost("first-run", check_mode=True)
    host.take(setup.assess, setup.conclude)
    assert (host.state.verdict, host.state.applied, "tool_proof" in host.modules) == (
        "unproved",
        False,
        False,
    )
    assert "create the group debug" in host.changes


def test_a_change_that_did_not_hold_is_a_finding():
    host = FakeHost("first-run")
    del host.answers["host_facts"][2:]
    host.take(setup.assess)
    install_planned(host)
    host.take(setup.conclude)
    assert not host.state.applied
    assert "does not load although" in host.found["tool_library_missing"].evidence


def test_a_library_that_cannot_be_had_leaves_the_list_of_changes():
    host = FakeHost("first-run")
    host.answers["packages"][1]["libraries"]["libdw.so.1"] = NO_HOLDER
    host.take(setup.assess)
    install_planned(host)
    assert [change for change in host.changes if "libdw" in change] == []
    assert NO_HOLDER["refusal"] in host.found["tool_library_missing"].evidence


def test_a_package_that_brings_no_working_tool_stops_the_host():
    host = FakeHost("first-run")
    del host.answers["host_facts"][1:]
    host.take(setup.assess, setup.plan_from_installed_files, setup.conclude)
    assert ("tool_broken" in host.found, host.state.plan, host.state.proofs) == (True, {}, [])


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"system": {"privileged": False}}, "needs_root"),
        ({"ledger": {"error": "ledger.json is damaged"}}, "ledger_unreadable"),
        (hosts.machine("riscv64"), "platform_unsupported"),
    ],
)
def test_a_host_that_must_be_left_alone_gets_no_plan(patch, expected):
    host = FakeHost("first-run", facts=[patch])
    host.take(setup.assess)
    assert (list(host.found), host.state.plan, host.state.fails) == ([expected], {}, True)


def test_a_lost_connection_keeps_the_planned_changes_and_is_the_only_fault():
    host = FakeHost("first-run")
    host.answers["host_facts"][1:] = [Stop(Finding("unreachable", "No route", "Look."))]
    host.take(setup.assess, setup.conclude)
    assert (host.state.verdict, "tool_missing" in host.found, bool(host.changes)) == (
        "unreachable",
        False,
        True,
    )


def test_a_crash_of_ours_fails_the_host_and_shows_no_secret():
    host = FakeHost("first-run")
    host.answers["package_offers"] = [ZeroDivisionError("at http://me:hunter2@mirror.example/")]
    host.take(setup.assess)
    assert (host.state.fails, "ZeroDivisionError" in host.found["step_failed"].evidence) == (True, True)
    assert "Traceback" in host.logged[0]
    assert "hunter2" not in f"{host.logged}{host.state}"


def test_an_install_of_ours_that_was_cut_off_is_finished_before_any_source_is_asked():
    host = FakeHost("first-run", facts=[{"unfinished_packages": {"libdw1": True}}])
    host.answers["package_repair"] = [{"changed": True}]
    assert host.take(setup.assess) == {"changed": True}
    assert host.modules[:3] == ["host_facts", "package_repair", "host_facts"]
    assert host.changes[0] == "finish the interrupted install of libdw1"


def test_somebody_elses_unfinished_install_is_only_reported():
    host = FakeHost("rerun", facts=[{"unfinished_packages": {"theirs": False}}])
    host.take(setup.assess)
    assert ("packages_unfinished" in host.found, host.modules) == (True, ["host_facts"])


def test_no_password_enters_the_state():
    host = FakeHost("first-run", proxy="http://me:hunter2@proxy.example")
    host.take(setup.assess)
    assert "hunter2" in host.options_of("package_offers")[0]["access"]["proxy"]
    assert "hunter2" not in str(host.state.as_fact())


def on_the_older_release(*proofs):
    """2026.1.0 is installed too, and is asked for."""
    [current] = facts_in(recorded("rerun")["host_facts"][0])["tools"]["nsys"]["copies"]
    host = FakeHost("rerun", facts=[hosts.installed(hosts.copy("2025.1.1"), current)], nsys_version="2026.1")
    host.answers["tool_proof"] = list(proofs)
    host.take(setup.assess, setup.try_new_releases)
    return host


def test_a_new_release_that_does_worse_leaves_users_on_the_old_one():
    host = on_the_older_release(NO_REPORT, PASS)
    assert ("tool_trial_failed" in host.found, host.state.plan) == (True, {})
    assert (host.state.choices["nsys"].release, host.state.proofs[0]["status"]) == ("2025.1.1", "passed")


def test_a_new_release_that_passes_is_tried_alone():
    host = on_the_older_release(PASS)
    assert (host.modules.count("tool_proof"), bool(host.state.plan["tools"]["links"])) == (1, True)


def test_on_a_tegra_what_fails_for_the_user_is_tried_as_root():
    host = FakeHost("rerun", facts=[{"platform": {"kind": "jetson", "l4t": "38.2"}}], prove="always")
    host.answers["tool_proof"] = [{"measured": hosts.measured(samples=0)}, PASS]
    host.take(setup.assess, roles=["nsight_systems"])
    assert [options["user"] for options in host.options_of("tool_proof")] == ["ann", "root"]
    assert "tegra_needs_root" in host.found


def test_a_node_that_is_no_longer_drained_is_not_rebooted():
    closed = {"platform": {"container": None}, "counters": {"admin_only": 1}, "slurm": {"state": "drained"}}
    host = FakeHost("rerun", "rerun", facts=[closed], gpu_counters="everyone", reboot=True)
    facts_in(host.answers["host_facts"][1])["slurm"] = {"state": "allocated"}
    host.take(setup.assess)
    assert host.changes[-1].startswith("reboot")

    host.take(setup.reconsider_reboot)
    assert "reboots" not in host.state.plan["gpu_counters"]
    assert not any(change.startswith("reboot") for change in host.changes)


def test_a_dropped_user_is_taken_back_once():
    member = {"kind": "member", "name": "debug:bob", "user": None, "dependency": False}
    host = FakeHost("rerun", "removal", facts=[{"ledger": {"list": [member]}}], take_back=True)
    host.take(setup.assess, setup.take_back_dropped)
    assert host.options_of("undo")[0]["only"] == ["member debug:bob"]
    assert "take_back" not in host.state.plan


def test_a_role_alone_plans_for_its_own_work_and_takes_nothing_back():
    host = FakeHost("first-run", take_back=True)
    host.take(setup.assess, roles=["debug_access"])
    assert (list(host.state.plan), host.modules) == (["debug_access"], ["host_facts"])
    assert not host.options_of("host_facts")[0]["list_ledger"]


def agree(*fleet):
    in_step(together(*fleet), setup.assess, setup.list_releases, setup.agree_on_release)
    return [host.state.choices["nsys"].release for host in fleet if host.state.choices]


def simulating_all(**settings):
    """Each source gives the recorded offers, and any of them would install."""
    host = FakeHost("first-run", nsys_same_release=True, **settings)
    listing = host.answers["package_offers"][1]
    for offer in listing["offers"]:
        offer["simulation"] = {"refusal": None, "cause": None, "driver_libraries": []}
    host.answers["package_offers"] = [listing]
    return host


def test_a_fleet_takes_the_newest_release_that_all_can_get_whoever_else_fails():
    fleet = (
        simulating_all(name="a"),
        simulating_all(name="b", gpu="volta"),
        simulating_all(name="c", source="?"),
    )
    assert agree(*fleet) == ["2025.1.1", "2025.1.1"]


def test_a_fleet_on_one_release_asks_no_source():
    fleet = [FakeHost("rerun", name=name, nsys_same_release=True) for name in "ab"]
    assert (agree(*fleet), fleet[0].modules) == (["2026.1.0"] * 2, ["host_facts"])


def test_without_a_common_release_each_host_gets_its_own():
    fleet = simulating_all(name="a", nsys_version="2026.1"), simulating_all(name="b", gpu="volta")
    assert agree(*fleet) == ["2026.1.0", "2025.1.1"]
    assert "fleet_release_impossible" in fleet[0].found


def test_a_batch_size_in_the_inventory_is_refused():
    first, _second = together(FakeHost("rerun", serial=1), FakeHost("rerun"))
    first.take(setup.assess)
    assert (list(first.found), first.calls) == (["bad_setting"], [])


@pytest.mark.parametrize(
    ("typed", "unknown", "words"),
    [
        ("%lab bob", "%lab bob", "several names"),
        ("lab\tom", "om", "white space"),
        (["lab\nick"], "lab\nick", "white space"),
    ],
)
def test_a_name_that_was_probably_misread_is_refused_where_the_host_does_not_know_it(typed, unknown, words):
    host = FakeHost("first-run", facts=[{"unknown_users": [unknown]}], users=typed)
    host.take(setup.assess)
    assert (words in host.found["bad_setting"].evidence, host.state.plan) == (True, {})


@pytest.mark.parametrize(
    ("typed", "patch"),
    [
        ("%domain users", {}),
        ("%domain users", {"unknown_users": ["%domain users"], "directory_answers": False}),
        (["%domain users"], {"unknown_users": ["%domain users"]}),
        ("ann, %domain users", {"unknown_users": ["%domain users"]}),
        ("ann\nbob\n", {"unknown_users": ["bob"]}),
    ],
)
def test_a_name_that_was_read_rightly_is_at_most_a_warning(typed, patch):
    host = FakeHost("rerun", facts=[patch], users=typed)
    host.take(setup.assess)
    assert host.state.verdict == "limited"


def test_a_sites_own_variable_with_our_prefix_is_a_warning_that_outlasts_the_changes():
    host = FakeHost("first-run", enabled=True)
    host.take(setup.assess)
    install_planned(host)
    host.take(setup.conclude)
    assert ("profiling_enabled" in host.found["setting_unknown"].evidence, host.state.fails) == (True, False)


def test_a_host_downloads_for_itself_where_no_bundle_can_be_made():
    host = FakeHost("first-run", download_once=True)
    host.answers["package_download"] = [{"failed": True, "msg": "apt: libffi8 is not installable"}]
    host.fetch_once = lambda _key, name, fetch: fetch(name)
    host.take(setup.assess)
    install_planned(host)
    host.take(setup.conclude)
    assert (host.state.applied, host.options_of("packages")[0]["source"]["kind"]) == (True, "repository")
    assert "despite profiling_download_once" in host.found["source_note"].evidence


def test_a_closed_folder_is_named_and_no_other_release_is_installed_into_it():
    closed = hosts.nsys(closed_folder="/opt/nvidia", copies=[], by_user={"ann": hosts.lookup(None)})
    host = FakeHost("rerun", facts=[closed])
    host.take(setup.assess)
    assert (host.modules, host.state.verdict) == (["host_facts"], "not_ready")
    assert host.found["tool_broken"].remedy == "Run `sudo chmod o+rx /opt/nvidia`."
