"""What a capture says, from extracts of real reports: the loops of tests/on_gpu, captured on an H100."""

import csv
import io
import json
import lzma
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from plugins.module_utils._profiler.measure import ncu_details, report
from plugins.plugin_utils._profiler.advice import summary
from plugins.plugin_utils._profiler.render import terminal, web_page
from tests.exports import change
from tests.exports.stand_in import loop
from tests.on_gpu.captures import FIRST_OBSERVATIONS
from tests.on_gpu.extracts import KIND, SAMPLES


def _with_all_columns(export):
    """Add what the extracts leave out: the one process and GPU, and for each kernel a name of its own."""
    with closing(sqlite3.connect(export)) as database, database:
        [(process,)] = database.execute(f"SELECT DISTINCT globalTid >> 24 << 24 FROM {KIND}RUNTIME")
        for (table,) in database.execute(
            "SELECT name FROM sqlite_master WHERE sql LIKE '%start%'"
        ).fetchall():
            present = {column[1] for column in database.execute(f"PRAGMA table_info({table})")}
            for name, value in {"globalPid": process, "deviceId": 0, "text": "NULL", "end": "NULL"}.items():
                if name not in present:
                    database.execute(f"ALTER TABLE {table} ADD {name} DEFAULT {value}")
    change(export, f"ALTER TABLE {KIND}KERNEL ADD demangledName")
    return change(export, f"UPDATE {KIND}KERNEL SET demangledName = 1000000 + rowid")


@pytest.fixture
def export_of(tmp_path):
    def unpack(name):
        (tmp_path / name).write_bytes(lzma.decompress((SAMPLES / f"pytorch-{name}.sqlite.xz").read_bytes()))
        return str(_with_all_columns(tmp_path / name))

    return unpack


def summary_of(*digests, **changes):
    ranks = [{"number": number, "digest": digest} for number, digest in enumerate(digests)]
    return summary.of(
        {"ranks": ranks, "status": 0, "exported": True, "launch_limit": None}
        | dict.fromkeys(("cut_off", "interrupted", "window_closed"), False)
        | changes
    )


@pytest.mark.parametrize(("name", "first"), FIRST_OBSERVATIONS.items())
def test_each_loop_gets_its_observation_and_the_figures_of_nsys_stats(export_of, name, first):
    export = export_of(name)
    digest, _counts = report.of_export(export)
    with closing(sqlite3.connect(export)) as database:
        lines = [
            line for (text,) in database.execute("SELECT csv FROM nsys_stats") for line in text.splitlines()
        ]
    by_nsys = sum(int(row[1]) for row in csv.reader(lines) if row[1:2] and row[1].isdigit()) / 1e9

    assert digest["gpu"]["busy"] == pytest.approx(by_nsys, rel=0.001)
    assert sum(digest["gpu_timeline"]) / 120 * digest["seconds"] == pytest.approx(by_nsys, rel=0.05)
    for ranks in (1, 2):
        assert [found["id"] for found in summary_of(*[digest] * ranks)["observations"]][:1] == first


def test_a_starved_gpu_is_told_with_its_cause_on_the_terminal_and_the_page(export_of):
    digest, _counts = report.of_export(export_of("slow_loader"))
    answer = summary_of(digest)
    [found] = answer["observations"]
    assert "for data for 97% of the time, mostly in __getitem__ (loops.py:31)" in found["text"]
    assert "num_workers" in found["next_step"]
    assert "The GPU computed for 0.5% of the steady time." in terminal.lines(answer)
    page = web_page.render("<b>", answer, [{"number": 0, "digest": digest}], [], "")
    assert (found["text"] in page, 'class="gpu"' in page, "<b>" in page) == (True, True, False)


def test_a_wait_in_each_step_counts_once_though_it_is_two_calls(export_of):
    assert report.of_export(export_of("sync_each_step"))[0]["gpu"]["waits"] == pytest.approx(198, abs=2)


def test_ncus_own_rule_is_the_observation_and_the_limit_is_told(tmp_path):
    def stand_in_for_ncu(*arguments):
        shutil.copy(SAMPLES / "ncu-details-h100.csv", arguments[-1].partition("=")[2])

    assert report.of_ncu(str(tmp_path / "r.ncu-rep"), lambda *_arguments: "") == ({}, {})
    digest, counts = report.of_ncu(str(tmp_path / "r.ncu-rep"), stand_in_for_ncu)
    answer = summary_of(digest, **counts, launch_limit=20)
    assert counts["kernels"] == 1
    assert answer["top"]["kernels"][0]["seconds"] == pytest.approx(80992e-9)
    assert "LaunchConfiguration" in answer["observations"][0]["text"]
    assert answer["observations"][0]["share"] == pytest.approx(0.5, abs=0.01)
    assert "only the first 20 launches" in answer["headline"][1]


def details_with(path, change_row):
    """Write the real page of details, with each row changed, or dropped if the change returns nothing."""
    rows = list(ncu_details.rows(str(SAMPLES / "ncu-details-h100.csv")))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(filter(None, map(change_row, rows)))
    path.write_text(text.getvalue())
    return ncu_details.breakdown(str(path))


@pytest.mark.parametrize("duration", ["80992", "80,992", "80.992", "80\u202f992", "80'992", "80.992,00"])
def test_ncus_numbers_are_read_in_any_locale(tmp_path, duration):
    def localised(row):
        value = duration if row["Metric Name"] == "Duration" else row["Metric Value"].replace(".", ",")
        return row | {"Metric Value": value, "Estimated Speedup": row["Estimated Speedup"].replace(".", ",")}

    assert details_with(tmp_path / "local.csv", localised) == details_with(tmp_path / "plain.csv", dict)


def test_a_kernel_far_from_the_gpus_limits_gets_ncus_reason_though_no_rule_estimates_a_gain(tmp_path):
    def slowed(row):
        is_peak = row["Metric Name"] in ncu_details.OF_PEAK
        return row | {
            "Estimated Speedup Type": "",
            "Metric Value": "11.50" if is_peak else row["Metric Value"],
        }

    [slow] = summary_of(details_with(tmp_path / "details.csv", slowed))["observations"]
    assert ("reached 12% of the GPU's peak" in slow["text"], slow["next_step"][:15]) == (
        True,
        "Compute is more",
    )


def test_a_crash_is_the_first_thing_said():
    answer = summary_of({"seconds": 2}, status=139)
    assert answer["headline"][0] == "The program ended with status 139, as after SIGSEGV."


def test_a_capture_that_an_earlier_release_measured_still_gets_its_lists_and_page():
    calls = json.loads((SAMPLES / "capture-433f676.json").read_text())
    [measured] = [call["result"]["measured"] for call in calls if call["module"] == "run_capture"]
    answer = summary.of(measured)
    assert "  100%  <module> (<string>:1)" in terminal.lines(answer)
    assert 'class="cpu"' in web_page.render("", answer, measured["ranks"], [], "")


def test_ten_times_the_kernels_take_hardly_more_memory(tmp_path):
    def kernels_and_peak(layers):
        def step(process):
            with process.range("step"):
                for _ in range(layers):
                    process.kernel("layer", 0.002)

        export = str(loop(tmp_path / "run.sqlite", step, 5))
        tracemalloc.start()
        try:
            return report.of_export(export)[1]["kernels"], tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (kernels, peak), (more_kernels, larger_peak) = kernels_and_peak(500), kernels_and_peak(5000)
    assert more_kernels == 10 * kernels
    assert (larger_peak - peak) / (more_kernels - kernels) < 16, "bytes for each further kernel"
