"""report.html in Chromium."""

import pytest
from playwright.sync_api import expect

from plugins.plugin_utils._provisioner.report import file
from tests.bed import Host, run_playbook
from tests.unit import hosts
from tests.unit.records import entry, finding

from . import browser
from .support import DOCTOR

pytestmark = pytest.mark.slow

ROWS = "#hosts tbody tr:visible"
COMMAND = "echo 'a < b' | sudo tee /etc/x"


@pytest.fixture
def show():
    with browser.offline() as open_file:
        yield lambda folder: open_file(folder / "report.html")


def test_three_hosts(show, tmp_path):
    strict = finding("paranoid_in_container", remedy=f"On the container's host, run `{COMMAND}`.")
    file.merge(
        tmp_path, {"node10": entry(release="2024.6.2"), "node2": entry(strict, time="2020-01-01T00:00:00Z")}
    )
    gone = entry(finding("unreachable"), observed=False, choices={}, proofs=[])
    file.merge(tmp_path, {"node10": entry(strict, release="2026.5.1", patch=hosts.paranoid(2)), "gone": gone})

    page = show(tmp_path)

    expect(page.locator(f"{ROWS} th")).to_have_text(["gone", "node2", "node10"])
    expect(page.locator(ROWS).nth(1).locator("time.old")).to_contain_text("days ago")
    expect(page.locator(ROWS).nth(2).locator("td.passed")).to_contain_text("2026.5.1")
    expect(page.locator(".finding.warning .hosts")).to_have_text("node2, node10")
    expect(page.locator("#releases")).to_contain_text("differs")
    expect(page.locator("#changes")).to_contain_text("nsys: 2024.6.2 → 2026.5.1")
    expect(page.locator("#changes")).to_contain_text("perf_event_paranoid: 1 → 2")
    page.locator(".finding.warning .copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == COMMAND
    page.get_by_role("button", name="1 unreachable").click()
    expect(page.locator(ROWS)).to_have_count(1)
    expect(page.locator(".finding:visible")).to_have_count(1)


def test_a_thousand_hosts(show, tmp_path):
    kinds = [
        entry(),
        entry(finding("dcgm_running"), release="2024.6.2"),
        entry(finding("no_report")),
        entry(),
    ]
    file.merge(tmp_path, {f"node{number}": kinds[number % 4] for number in range(1000)})

    page = show(tmp_path)

    expect(page.locator(ROWS)).to_have_count(1000)
    expect(page.locator(".case")).to_have_count(2)
    page.get_by_label("Search").fill("DCGM node99")
    expect(page.locator(f"{ROWS} th")).to_have_text(["node993", "node997"])
    page.get_by_role("button", name="Show all").click()
    page.locator(".finding.error .hosts").click()
    expect(page.get_by_role("status")).to_have_text("250 of 1000 hosts")
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


def test_markup_and_jinja_in_a_hosts_name_and_in_a_tools_output_stay_text(show, ubuntu, tmp_path):
    name, said = (
        "<img src=x onerror=alert(1)>{{7*7}}",
        "</script><script>alert(2)</script> {{ 6 * 6 }} {% raw",
    )
    ubuntu.put("/usr/local/bin/nsys", f"#!/bin/sh\necho '{said}'\n", 0o755)
    run_playbook(
        Host(name, ubuntu.variables), playbook=DOCTOR, extra_vars={"profiling_report_dir": str(tmp_path)}
    )

    page = show(tmp_path)

    expect(page.locator(f"{ROWS} th")).to_have_text(name)
    expect(page.locator(".finding.error")).to_contain_text(said)
    expect(page.locator("img")).to_have_count(0)
