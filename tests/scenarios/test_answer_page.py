"""What `analyze` writes for a stand-in job: its page in Chromium, and its trace in Perfetto."""

import subprocess

import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.exports.stand_in import BF16_GEMM, KIND, Report, all_reduce

from . import browser

MARKUP = '</style><img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory):
    """Run the command's single file on two ranks, of which the second is late. Return folder and kernels."""
    folder, reports = tmp_path_factory.mktemp("job"), [Report(), Report()]
    ranks = [report.process(100 + number, number) for number, report in enumerate(reports)]
    for _ in range(20):
        with ranks[1].inside(MARKUP, 6):
            ranks[1].cpu(60)
        for rank in ranks:
            rank.kernel(BF16_GEMM + MARKUP, 3)
            rank.streams[rank.device, 7] -= 1  # as a dependent launch may, the next starts before this ends
            rank.step(17)
        all_reduce(ranks)
    for number, report in enumerate(reports):
        report.write(folder / f"run.rank{number}.sqlite")
    (folder / "command").write_bytes(command_file.content())
    argv = ["bash", "command", "analyze", "--page=run.html", "--trace=run.json.gz", "."]
    subprocess.run(argv, cwd=folder, check=True)
    return folder, [kernel for report in reports for kernel in report.rows[f"{KIND}KERNEL"]]


@pytest.mark.parametrize("window", [1200, 375])
def test_the_page_draws_the_account_to_scale_and_keeps_names_as_text(analyzed, window):
    with browser.offline() as open_file:
        page = open_file(analyzed[0] / "run.html")
        page.set_viewport_size({"width": window, "height": 800})

        def share(part, whole, side="width"):
            return whole.locator(part).first.bounding_box()[side] / whole.bounding_box()[side]

        assert f"in {MARKUP} (train.py:6)" in page.inner_text("ol")
        assert share(".is-communication", page.locator("#by-rank .bar").first) == pytest.approx(
            0.76, abs=0.02
        )
        steps = page.locator("#by-step .steps").last.locator(".step")
        assert (steps.count(), share(".is-compute", steps.last, "height")) == (
            19,
            pytest.approx(0.24, abs=0.02),
        )
        assert share(".is-communication", page.locator("#typical-step .track").nth(1)) == pytest.approx(
            0.76, abs=0.02
        )
        assert share(".call .call", page.locator("#flame-graph > .calls")) > 0.9
        assert MARKUP in page.inner_text("#flame-graph")
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= window


@pytest.mark.slow
def test_perfetto_finds_the_same_kernel_time(analyzed):
    folder, kernels = analyzed
    with browser.perfetto(folder / "run.json.gz") as query:
        count, time = (
            query(f"SELECT {sum_} FROM slice WHERE category = 'kernel'") for sum_ in ("COUNT(*)", "SUM(dur)")
        )
        assert (int(count), int(time)) == (len(kernels), sum(one["end"] - one["start"] for one in kernels))
        assert query("SELECT TOTAL(value) > 0 FROM stats WHERE severity IN ('error', 'data_loss')") == "0"
