"""A host on a fallback asks its sources at most once a day. The flows run against recorded answers."""

import pytest

from plugins.plugin_utils._provisioner.flows import setup
from plugins.plugin_utils._provisioner.report import record, summary

from . import hosts
from .fake_remote import FakeHost

DEBIANS = hosts.distribution_copy(helper="/usr/lib/importer", stray_helper=None)
UNREACHABLE = {"failed": True, "msg": "no route to host", "cause": "source_unavailable"}
NOW = 1_800_000_000


def rerun(*patches, **settings):
    facts = [hosts.installed(DEBIANS), {"system": {"time": NOW}}, *patches]
    host = FakeHost("rerun", facts=facts, **settings)
    host.answers |= {"package_offers": [UNREACHABLE], "source_check": [{}]}
    host.answers["tool_proof"] = [{"measured": hosts.measured()}]
    host.take(setup.assess, setup.conclude)
    return host


def noted(hours_ago):
    [note] = rerun().options_of("source_check")
    return {"source_check": {**note, "time": NOW - hours_ago * 3600}}


def test_within_a_day_no_source_is_asked_and_the_report_says_why_and_since_when():
    first, host = rerun(), rerun(noted(2))
    assert ("package_offers" in first.modules, {"package_offers", "source_check"} & set(host.modules)) == (
        True,
        set(),
    )
    assert host.found["tool_fallback"] == first.found["tool_fallback"]
    entry = record.host_record(host.state, host.facts, "2027-01-15T08:00:00Z", check_mode=False)
    assert entry["tools"]["nsys"]["sources_asked"] == "2027-01-15T06:00:00Z"
    assert "sources last asked 2027-01-15 06:00 UTC" in summary.render({"lab": entry})


@pytest.mark.parametrize(
    ("hours_ago", "facts", "settings"),
    [
        (24, {}, {}),
        (-1, {}, {}),
        (1, {"repositories": {"stamp": "edited"}}, {}),
        (1, {}, {"refresh_sources": True}),
        (1, {}, {"nvidia_url": "https://mirror.example.org"}),
        (1, {}, {"proxy": "http://proxy.example.org"}),
        (1, {}, {"nsys_version": "latest"}),
    ],
)
def test_they_are_asked_again_after_a_day_a_change_or_the_admins_word(hours_ago, facts, settings):
    assert "package_offers" in rerun(noted(hours_ago), facts, **settings).modules


def test_a_dry_run_stores_nothing():
    assert "source_check" not in rerun(check_mode=True).modules
