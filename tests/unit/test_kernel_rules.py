"""perf_event_paranoid is a ceiling, now and after the next boot."""

import pytest

from plugins.plugin_utils._common.findings import verdict
from plugins.plugin_utils._provisioner.rules.roles import kernel

from . import hosts
from .hosts import CHROOT, CONTAINER, WSL2, paranoid
from .support import ids

OURS = kernel.PARANOID.file
EARLIER, LATER = "/etc/sysctl.d/10-site.conf", "/etc/sysctl.d/zz-hardening.conf"


def decide(*patches, **settings):
    return kernel.decide(hosts.make("debian12", *patches, **settings))


def step(outcome):
    return next(iter(outcome.plan.get("settings", [])), {})


def changes(outcome):
    return {name for name, key in (("now", "live"), ("boot", "boot_file")) if step(outcome).get(key)}


@pytest.mark.parametrize(
    ("live", "files", "ceiling", "expected"),
    [
        (3, {}, 1, {"now", "boot"}),
        (4, {EARLIER: 4}, 1, {"now", "boot"}),
        (1, {}, 1, {"boot"}),  # set by hand, and lost at the next boot
        (0, {EARLIER: 3}, 1, {"boot"}),
        (3, {OURS: 1}, 1, {"now"}),
        (1, {EARLIER: 4, OURS: 1}, 1, set()),
        (1, {EARLIER: 1}, 1, set()),
        (1, {"/proc/cmdline": 1}, 1, set()),
        (-1, {EARLIER: -1}, 1, set()),
        (1, {OURS: 1}, 0, {"now", "boot"}),
        (0, {OURS: 0}, 2, {"now", "boot"}),  # open only because of our own earlier run
        (4, {EARLIER: 4}, "unchanged", set()),
        (None, {}, 1, set()),
    ],
)
def test_what_is_changed(live, files, ceiling, expected):
    outcome = decide(paranoid(live, files), perf_event_paranoid=ceiling)
    assert changes(outcome) == expected
    assert step(outcome).get("value") == (ceiling if expected else None)
    assert len([finding for finding in outcome.findings if finding.change]) == len(expected)


def test_a_more_open_host_is_reported_and_ready():
    found = ids(decide(paranoid(0, {EARLIER: 0})).findings)
    assert (found, verdict(found)) == (["paranoid_more_open"], "ready")


def test_our_file_sorts_after_the_link_to_sysctl_conf():
    assert OURS > "/etc/sysctl.d/99-sysctl.conf"


@pytest.mark.parametrize("culprit", [LATER, "/usr/lib/sysctl.d/zz-vendor.conf", "/etc/sysctl.conf"])
def test_a_file_that_overrides_ours_is_named(culprit):
    outcome = decide(paranoid(1, {EARLIER: 4, OURS: 1, culprit: 3}))
    (finding,) = outcome.findings
    assert (finding.id, outcome.plan) == ("paranoid_too_strict", {})
    assert culprit in finding.remedy
    assert EARLIER not in finding.remedy


def test_the_override_is_foreseen_before_our_file_exists():
    assert "paranoid_too_strict" in ids(decide(paranoid(3, {LATER: 3})).findings)


def test_a_later_file_that_is_more_open_is_no_override():
    assert decide(paranoid(1, {OURS: 1, LATER: 0})).findings == []


@pytest.mark.parametrize(("patch", "remedy"), [({}, "systemd or procps"), (WSL2, "/etc/wsl.conf")])
def test_a_host_that_reads_no_sysctl_files_is_told_how_to(patch, remedy):
    (finding,) = decide(patch, paranoid(1, {OURS: 1}, applied_at_boot=False)).findings
    assert finding.id == "sysctl_not_kept"
    assert remedy in finding.remedy


def test_a_container_changes_nothing_and_says_what_to_run_on_its_host():
    outcome = decide(CONTAINER, paranoid(4))
    assert (outcome.plan, verdict(ids(outcome.findings))) == ({}, "limited")
    assert "kernel.perf_event_paranoid = 1" in outcome.findings[0].remedy


def test_a_container_on_an_open_host_needs_nothing():
    assert decide(CONTAINER, paranoid(1, applied_at_boot=False)) == ([], {})


@pytest.mark.parametrize("live", [4, 1, -1, None])
@pytest.mark.parametrize("builder", [{}, CONTAINER])
def test_a_chroot_gets_the_file_and_the_builders_kernel_is_left_alone(live, builder):
    assert changes(decide(CHROOT, builder, paranoid(live))) == {"boot"}


def test_a_chroot_does_not_count_on_the_builders_command_line():
    assert changes(decide(CHROOT, paranoid(1, {"/proc/cmdline": 1}))) == {"boot"}


@pytest.mark.parametrize(
    ("patch", "setting", "expected"), [({}, True, {"boot"}), (CHROOT, False, {"now", "boot"})]
)
def test_the_chroot_setting_overrules_detection(patch, setting, expected):
    assert changes(decide(patch, paranoid(3), chroot=setting)) == expected
