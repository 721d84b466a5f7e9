"""A capture is judged by what its report holds, and a pass stands until what it rests on changes."""

import pytest

from plugins.plugin_utils._common.findings import verdict
from plugins.plugin_utils._provisioner.rules.proofs import definitions, sampling, scheduling
from plugins.plugin_utils._provisioner.rules.proofs.sampling import Grade

from . import hosts
from .hosts import CHROOT, CONTAINER, copy, installed, measured, paranoid
from .support import ids, sample

NSYS = definitions.main_proof("nsys")
NO_SAMPLES, NO_STACKS = measured(0, 0), measured(400, 0)
REFUSED = measured(0, 0, nsys_status={"perf_event_open": False})
NOT_STARTED = {"user": "ann", "error": "nsys is not on PATH"}


def make(*patches, **settings):
    return hosts.make("debian12", installed(copy("2025.3.1")), *patches, **settings)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (NOT_STARTED, Grade.NOTHING),
        (measured(report=None), Grade.NOTHING),
        (measured(exported=False), Grade.NOTHING),
        (NO_SAMPLES, Grade.REPORT),
        (measured(2, 2), Grade.REPORT),
        (NO_STACKS, Grade.SAMPLES),
        (measured(400, 2), Grade.SAMPLES),
        (measured(400, 100), Grade.CALL_STACKS),
    ],
)
def test_grades(result, expected):
    assert sampling.grade(result) == expected
    assert (sampling.judge(make(), result) == []) == (expected == Grade.CALL_STACKS)


@pytest.mark.parametrize(
    ("patches", "result", "finding_id", "expected_verdict", "remedy"),
    [
        ([], NOT_STARTED, "no_report", "not_ready", "The cause is unknown"),
        (
            [],
            measured(report=None, said=sample("nsys-error-importer.txt")),
            "nsys_importer_missing",
            "not_ready",
            "QdstrmImporter",
        ),
        (
            [],
            measured(report=None, said="gave no answer within 180 s", timed_out=True),
            "no_report",
            "not_ready",
            "profiling_proof_timeout",
        ),
        ([paranoid(3)], NO_SAMPLES, "no_samples", "not_ready", "profiling_perf_event_paranoid"),
        ([paranoid(1)], NO_SAMPLES, "no_samples", "not_ready", "nsys status -e"),
        ([paranoid(None)], NO_SAMPLES, "no_samples", "not_ready", "nsys status -e"),
        ([paranoid(2)], NO_STACKS, "no_call_stacks", "limited", "profiling_perf_event_paranoid"),
        ([paranoid(1)], NO_STACKS, "no_call_stacks", "limited", "profiling_nsys_version"),
        ([CONTAINER], REFUSED, "container_blocks_sampling", "limited", "--cap-add PERFMON"),
        ([CONTAINER, paranoid(3)], NO_SAMPLES, "container_blocks_sampling", "limited", "container's host"),
    ],
)
def test_each_shortfall_has_its_remedy(patches, result, finding_id, expected_verdict, remedy):
    (finding,) = sampling.judge(make(*patches), result)
    assert (finding.id, verdict([finding.id])) == (finding_id, expected_verdict)
    assert remedy in finding.remedy


@pytest.mark.parametrize(
    ("as_root", "expected"), [(measured(), "tegra_needs_root"), (NO_SAMPLES, "no_samples")]
)
def test_on_tegra_sudo_is_advised_only_when_it_was_seen_to_help(as_root, expected):
    assert ids(sampling.judge(make(hosts.XAVIER_NX), NO_SAMPLES, as_root)) == [expected]


def earlier(result):
    return {"proofs": [{"name": "nsys", "digest": scheduling.digest(make(), NSYS), "measured": result}]}


@pytest.mark.parametrize(
    "change",
    [
        {"system": {"boot_id": "second-boot"}},
        {"system": {"glibc": "2.41"}},
        paranoid(2),
        {"kernel": {"seccomp": True}},
        {"prover": hosts.user("ann", "debug", "video")},
        {"prover": hosts.user("bob")},
        installed(copy("2026.5.1")),
        installed(copy("2025.3.1", stamp="rebuilt")),
        installed(copy("2025.3.1", helper=None)),
    ],
)
def test_a_pass_lapses_when_something_that_it_rests_on_changes(change):
    assert scheduling.stored_result(make(earlier(measured()), change), NSYS, "nsys") is None


@pytest.mark.parametrize(
    "change",
    [{}, {"ledger": {"entries": 9}}, paranoid(1), installed(copy("2025.3.1"), copy("2024.6.2"))],
    ids=["nothing", "the ledger", "the next boot", "another copy"],
)
def test_a_pass_outlives_other_changes(change):
    assert scheduling.stored_result(make(earlier(measured()), change), NSYS, "nsys") == measured()


@pytest.mark.parametrize(
    ("result", "name", "prove"),
    [(NO_STACKS, "nsys", "auto"), (measured(), "nsys", "always"), (measured(), "nsys_root", "auto")],
    ids=["a failure", "asked afresh", "another proof"],
)
def test_what_is_not_reused(result, name, prove):
    assert scheduling.stored_result(make(earlier(result), prove=prove), NSYS, name) is None


@pytest.mark.parametrize(
    ("patch", "prove", "check_mode", "why"),
    [
        (CHROOT, "always", False, "chroot"),
        ({}, "never", False, "profiling_prove"),
        ({}, "auto", True, "check mode"),
    ],
)
def test_a_proof_that_cannot_run_leaves_the_host_unproved(patch, prove, check_mode, why):
    (finding,) = scheduling.obstacle(make(patch, prove=prove), NSYS, check_mode).findings()
    assert verdict([finding.id]) == "unproved"
    assert why in finding.evidence


def test_a_container_is_no_obstacle():
    assert scheduling.obstacle(make(CONTAINER), NSYS, check_mode=False) is None


def test_a_stall_is_a_warning_unless_no_try_worked():
    assert ids(sampling.judge(make(), measured(stalls=2))) == ["capture_stalled"]
    (finding,) = sampling.judge(make(), measured(report=None, stalls=9))
    assert (finding.id, "hung 9 times" in finding.evidence) == ("no_report", True)
