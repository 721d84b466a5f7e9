"""What a capture says, from extracts of real reports: the loops of tests/on_gpu, captured on an H100."""

import lzma
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from plugins.module_utils._profiler.measure import nvidia_reports, report
from plugins.plugin_utils._profiler.advice import summary
from plugins.plugin_utils._profiler.render import terminal, web_page
from tests.on_gpu.captures import FIRST_OBSERVATIONS
from tests.on_gpu.extracts import SAMPLES


@pytest.fixture
def export_of(tmp_path):
    def unpack(name):
        (tmp_path / name).write_bytes(lzma.decompress((SAMPLES / f"pytorch-{name}.sqlite.xz").read_bytes()))
        return str(tmp_path / name)

    return unpack


def summary_of(*digests, **changes):
    ranks = [{"number": number, "digest": digest} for number, digest in enumerate(digests)]
    return summary.of(
        {"ranks": ranks, "status": 0, "exported": True, "launch_limit": None}
        | dict.fromkeys(("cut_off", "interrupted", "window_closed"), False)
        | changes
    )


@pytest.mark.parametrize(("name", "first"), FIRST_OBSERVATIONS.items())
def test_each_loop_gets_its_observation_and_the_figures_of_nsys_stats(export_of, tmp_path, name, first):
    export = export_of(name)
    digest, by_nsys = report.of_export(export), 0
    with closing(sqlite3.connect(export)) as database:
        for (text,) in database.execute("SELECT csv FROM nsys_stats"):
            (tmp_path / "stats.csv").write_text(text)
            by_nsys += nvidia_reports.table_in(str(tmp_path / "stats.csv"))["total"]

    assert digest["gpu"]["busy"] == pytest.approx(by_nsys, rel=0.001)
    assert sum(digest["gpu_timeline"]) / 120 * digest["seconds"] == pytest.approx(by_nsys, rel=0.05)
    for ranks in (1, 2):
        assert [found["id"] for found in summary_of(*[digest] * ranks)["observations"]] == first


def test_a_starved_gpu_is_told_with_its_cause_on_the_terminal_and_the_page(export_of):
    digest = report.of_export(export_of("slow_loader"))
    answer = summary_of(digest)
    [found] = answer["observations"]
    assert "for 98% of the time, mostly while the CPU was in __getitem__ (loops.py:31)" in found["text"]
    assert "num_workers" in found["next_step"]
    assert "The GPU worked for 0.2% of that time, and for 0.6% after the start-up." in terminal.lines(answer)
    page = web_page.render("<b>", answer, [{"number": 0, "digest": digest}], [], "")
    assert (found["text"] in page, 'class="gpu"' in page, "<b>" in page) == (True, True, False)


def test_a_wait_in_each_step_counts_once_though_it_is_two_calls(export_of):
    assert report.of_export(export_of("sync_each_step"))["gpu"]["waits"] == pytest.approx(180, abs=2)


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


def test_a_crash_is_the_first_thing_said_and_a_wait_is_not_called_slow_code():
    python = {"total": 500, "rows": [{"name": "main (ask.py:2)", "amount": 500, "count": 500}]}
    answer = summary_of({"seconds": 2, "cpu_timeline": [0.01], "tables": {"python": python}}, status=139)
    assert answer["headline"][0] == "The program ended with status 139, as after SIGSEGV."
    assert "what that line waits for" in answer["observations"][0]["next_step"]


def test_ten_times_the_rows_take_no_more_memory(export_of):
    usual = export_of("sync_each_step")
    large = shutil.copy(usual, f"{usual}.large")
    with closing(sqlite3.connect(large)) as database, database:
        database.execute("ATTACH ? AS usual", (usual,))
        [(length,)] = database.execute("SELECT duration FROM ANALYSIS_DETAILS")
        tables = database.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%start%'").fetchall()
        for (table,) in tables * 9:
            for column in database.execute(f"PRAGMA table_info({table})").fetchall():
                if column[1] in ("start", "end"):
                    database.execute(f"UPDATE main.{table} SET {column[1]} = {column[1]} + {length}")
            database.execute(f"INSERT INTO main.{table} SELECT * FROM usual.{table}")

    def busy_and_peak(export):
        tracemalloc.start()
        try:
            return report.of_export(export)["gpu"]["busy"], tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (busy, peak), (larger_busy, larger_peak) = busy_and_peak(usual), busy_and_peak(large)
    assert larger_busy == pytest.approx(10 * busy)
    assert larger_peak < 1.5 * peak
