"""A verdict speaks for every listed user. The flows run against recorded answers."""

import pytest

from plugins.plugin_utils._provisioner.flows import doctor, setup
from plugins.plugin_utils._provisioner.report import record, summary

from . import hosts
from .fake_remote import FakeHost
from .recordings import facts_in, recorded
from .support import ids

SEEN = facts_in(recorded("rerun")["host_facts"][0])
[COPY] = SEEN["tools"]["nsys"]["copies"]
CONDA = hosts.copy("2023.4.4", path="/home/bob/conda/bin/nsys", origin="other", root_owned=False)
OWN_KERNEL = {"platform": {"container": None}, **hosts.paranoid(1, {"/etc/sysctl.conf": 1})}
PASS = {"measured": hosts.measured()}


def failure(user, kind=None, name="PATH", value=CONDA["path"]):
    culprits = [{"kind": kind, "name": name, "value": value}] if kind else []
    tried = {"works_clean": bool(kind), "culprits": culprits, "temporary_folders": {}, "tight_limits": {}}
    return {"measured": hosts.measured(user=user, report=None, experiment=tried)}


def lab(answers, users, *patches, **settings):
    """``users`` gives each one's likeness, or those of their terminal and their batch shell."""
    kinds = {user: [alike] * 2 if isinstance(alike, str) else alike for user, alike in users.items()}
    seen = {
        "users": [hosts.user(name, "debug") for name in users],
        "shells": {
            user: {
                "likeness": dict(zip(("terminal", "login"), pair, strict=True)),
                "error": None,
                "cuptis": [],
            }
            for user, pair in kinds.items()
        },
        **hosts.nsys(copies=[COPY, CONDA], by_user=dict.fromkeys(users, hosts.lookup(COPY["path"]))),
    }
    host = FakeHost(
        "rerun", facts=[OWN_KERNEL, {"shells": None}, hosts.nsys(by_user=None), seen, *patches], **settings
    )
    host.answers["tool_proof"] = answers
    host.take(setup.assess)
    return host


def tried(host):
    return [(options["user"], options["shell"]) for options in host.options_of("tool_proof")]


def entry_of(host):
    return record.host_record(host.state, host.facts, "2026-12-02T00:00:00Z", host.check_mode)


def line_of(host):
    return summary.render({"lab": entry_of(host)}).splitlines()[2]


def test_a_class_in_one_environment_takes_one_proof():
    host = lab([PASS], dict.fromkeys(["ann", *(f"s{number}" for number in range(299))], "same"))
    assert (host.state.verdict, tried(host)) == ("ready", [("ann", "terminal")])
    assert "as ann and 299 more" in line_of(host)


@pytest.mark.parametrize(
    ("step", "options", "asks"),
    [
        (doctor.examine, {"personal_shells": True}, True),
        (doctor.examine, {"personal_shells": True, "check_mode": True}, False),
        (doctor.examine, {}, False),
        (setup.assess, {"personal_shells": True}, False),
    ],
)
def test_only_the_doctor_asks_for_personal_shells_and_only_when_told_to(step, options, asks):
    host = FakeHost("rerun", **options)
    host.answers["tool_proof"] = [PASS]
    host.take(step)
    assert [asked["personal_shells"] for asked in host.options_of("host_facts")] == [asks]


def in_the_site(answers, **seen):
    host = FakeHost("rerun", facts=[OWN_KERNEL])
    facts = facts_in(host.answers["host_facts"][0])
    facts["shells"]["ann"] = {"likeness": {"site": "a"}, "error": None, "cuptis": [], **seen}
    facts["tools"]["nsys"]["by_user"]["ann"] = {"site": {"path": COPY["path"], "real_path": COPY["path"]}}
    host.answers["tool_proof"] = answers
    host.take(setup.assess)
    return host


def test_what_fails_in_the_sites_environment_is_laid_at_the_sites_files():
    host = in_the_site([failure("ann", "variable", "TMP", "/absent")])
    assert (tried(host), host.state.verdict) == ([("ann", "site")], "not_ready")
    assert "/etc/profile.d" in host.found["variable_breaks_tool"].remedy
    broken = in_the_site([], likeness={}, error="it hangs", is_sites_error=True)
    assert (broken.state.verdict, "/etc/profile.d" in broken.found["user_not_checked"].remedy) == (
        "unproved",
        True,
    )


def test_two_users_who_fail_for_different_reasons_each_get_their_own():
    conda = hosts.nsys(by_user={"bob": hosts.lookup(COPY["path"], terminal=CONDA["path"])})
    answers = [PASS, failure("bob", "copy"), failure("cat", "variable", "LD_PRELOAD", "/x.so")]
    host = lab(answers, {"ann": "a", "bob": "a", "cat": "c"}, conda)
    found = [(one["id"], one["users"], ids(one["symptoms"])) for one in entry_of(host)["findings"]]
    assert sorted(found) == [
        ("tool_shadowed", ["bob"], ["own_copy_fails"]),
        ("variable_breaks_tool", ["cat"], []),
    ]
    assert host.state.verdict == "not_ready"
    assert line_of(host).endswith("2023.4.4 fails for bob, 2026.1.0 fails for cat")


def test_the_hosts_line_names_the_release_that_ran():
    host = lab([PASS], {"ann": "a"}, hosts.nsys(by_user={"ann": hosts.lookup(CONDA["path"])}))
    assert "nsys 2023.4.4 as ann" in line_of(host)


def test_a_copy_that_fails_in_a_clean_environment_is_tried_once_for_all():
    host = lab([failure("ann")], {"ann": "a", "bob": "b"})
    assert (len(tried(host)), host.found["no_report"].users) == (1, ("ann", "bob"))


def test_a_failure_in_batch_jobs_only_is_a_limit():
    host = lab([PASS, failure("ann", "variable", "TMP", "/absent")], {"ann": ["a", "b"]})
    assert tried(host) == [("ann", "terminal"), ("ann", "login")]
    assert (list(host.found), host.state.verdict) == (["batch_shell_fails"], "limited")


def test_past_32_environments_the_rest_are_named_as_not_checked():
    host = lab([PASS], {"ann": "a", **{f"s{number}": str(number) for number in range(33)}})
    assert (len(tried(host)), host.found["user_not_checked"].users) == (32, ("s31", "s32"))
    assert host.state.verdict == "unproved"


@pytest.mark.parametrize(
    ("patch", "expected", "verdict"),
    [
        ({"closed_accounts": {"bob": "expired"}}, "account_closed", "limited"),
        ({"empty_groups": ["%students"]}, "group_empty", "limited"),
        ({"incomplete_groups": ["%students"]}, "group_incomplete", "ready"),
        ({"shells": {"bob": {"error": "the shell gave no answer"}}}, "user_not_checked", "unproved"),
    ],
)
def test_who_cannot_be_proved_for_lowers_the_verdict(patch, expected, verdict):
    host = lab([PASS], {"ann": "a", "bob": "a"}, patch)
    assert (list(host.found), host.state.verdict) == ([expected], verdict)


def test_nothing_is_proved_as_an_expired_account():
    host = lab([PASS], {"ann": "a"}, {"closed_accounts": {"ann": "expired"}})
    assert (tried(host), host.state.verdict) == ([], "unproved")


@pytest.mark.parametrize(
    "patch",
    [
        {"shared_files": {"state": "full"}},
        {"shared_files": {"stuck_files": ["/tmp/nvidia/nsight_systems/NSys-SessionManager-1"]}},
        {"shells": {"ann": {"likeness": {"terminal": "other", "login": "other"}}}},
        hosts.nsys(copies=[{**COPY, "stamp": "a file is gone"}]),
    ],
)
def test_a_stored_proof_does_not_outlive_damage(patch):
    host = FakeHost("rerun", facts=[patch])
    host.answers["tool_proof"] = [PASS]
    host.take(setup.assess)
    assert host.state.proofs[0]["reused"] is False


def on_the_older_release(**settings):
    older = hosts.installed(hosts.copy("2025.1.1"))
    host = FakeHost("rerun", facts=[older], **settings)
    host.answers |= {"package_offers": recorded("first-run")["package_offers"], "tool_proof": [PASS]}
    return host


def test_check_mode_shows_no_stored_proof_for_a_release_that_was_never_there():
    first = on_the_older_release()
    first.take(setup.assess)
    stored = {"proofs": [{**first.options_of("tool_proof")[0]["keep"], **PASS}]}
    for version, status in (("auto", "passed"), ("latest", "not_run")):
        host = on_the_older_release(check_mode=True, nsys_version=version)
        facts_in(host.answers["host_facts"][0]).update(stored)
        host.take(setup.assess, setup.conclude)
        assert host.state.proofs[0]["status"] == status
    assert line_of(host).endswith("nsys 2026.1.0 not proved")


def test_a_pin_that_no_source_has_does_not_deny_the_nsys_that_works():
    host = on_the_older_release(nsys_version="2031.2")
    host.take(setup.assess)
    assert (host.state.fails, host.state.plan, "nsys 2025.1.1 as ann: 400" in line_of(host)) == (
        True,
        {},
        True,
    )
    headline, *details = host.found["tool_unavailable"].lines
    assert (headline, len(details) > 1) == ("No source offers nsys 2031.2.", True)


@pytest.mark.parametrize(("acknowledged", "apart"), [([], []), (["group_optional"], ["group_optional"])])
def test_a_host_that_was_never_set_up_is_one_finding(acknowledged, apart):
    host = FakeHost("first-run", facts=[OWN_KERNEL], acknowledged=acknowledged)
    host.take(doctor.examine)
    whole, *others = entry_of(host)["findings"]
    assert (whole["id"], whole["severity"], whole["remedy"]) == ("not_set_up", "error", "Run set-up.")
    assert ({"tool_missing", "command_missing"} <= set(ids(whole["symptoms"])), set(ids(others))) == (
        True,
        set(apart),
    )
    assert line_of(host).endswith("no nsys")
