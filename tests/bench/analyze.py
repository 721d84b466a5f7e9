"""`python -m tests.bench.analyze [--nsys-ai PATH]`: time `analyze` against `nsys analyze` and nsys-ai.

The exports are stand-ins: one simulated step, which SQLite repeats, in the schema of the bed's real nsys.
"""

import argparse
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.bed.mirror import CURRENT, real_tools
from tests.exports.stand_in import BF16_GEMM, ELEMENTWISE, KIND, Report, nanoseconds

from .measure import Cost, cost_of, medians

KERNELS_A_STEP = 1000
MAX_MEGABYTES = 200
MAX_GROWTH = 1.5  # of the time for each kernel, from the smallest export to the largest
OURS = "import sys; from plugins.plugin_utils._cli.main import main; sys.exit(main())"


def export_with(kernels: int, folder: Path) -> Path:
    """In each step, the GPU waits for data, then for launches, and then the CPU waits for the GPU."""
    report = Report()
    process = report.process()
    with process.range("step"):
        with process.inside("_next_data", file="torch/utils/data/dataloader.py"):
            process.wait(20)
        process.copy(1)
        for number in range(KERNELS_A_STEP):
            is_small = number < KERNELS_A_STEP / 2
            process.kernel(
                f"{ELEMENTWISE if is_small else BF16_GEMM}_{number % 50}", 0.003 if is_small else 0.05
            )
        process.sync()
    export = report.write(folder / f"{kernels}.sqlite", every_table=True)
    steps, length = kernels // KERNELS_A_STEP, nanoseconds(process.now)
    shifts = {"start": length, "end": length, "correlationId": 2 * KERNELS_A_STEP}
    with closing(sqlite3.connect(export)) as database, database:
        database.execute("CREATE TEMP TABLE later (step INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO later VALUES (?)", ((step,) for step in range(1, steps)))
        for table in (
            f"{KIND}KERNEL",
            f"{KIND}MEMCPY",
            f"{KIND}RUNTIME",
            "NVTX_EVENTS",
            "OSRT_API",
            "SCHED_EVENTS",
        ):
            names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(
                f"{name} + step * {shifts[name]}" if name in shifts else name for name in names
            )
            database.execute(f"CREATE TEMP TABLE one AS SELECT * FROM {table}")
            database.execute(f"INSERT INTO {table} SELECT {columns} FROM later CROSS JOIN one")
            database.execute("DROP TABLE one")
        database.execute("UPDATE ANALYSIS_DETAILS SET duration = ?", (steps * length,))
    return export


def ours(export: Path) -> Cost:
    cost, output = cost_of([sys.executable, "-c", OURS, "analyze", "--format=json", export])
    answer = json.loads(output)
    assert answer["measured"]["kernels"] == int(export.stem)
    assert answer["summary"]["observations"][0]["part"] == "data"
    return cost


def processor_time(export: Path) -> Cost:
    """Measure our own time on the processor, which other work on the machine hardly changes."""
    before = sum(os.times()[2:4])
    megabytes = ours(export).megabytes
    return Cost(sum(os.times()[2:4]) - before, megabytes)


def peer(argv: list[object], export: Path) -> Cost:
    """Give it a new copy each time, since a peer may add indexes or leave a cache."""
    with tempfile.TemporaryDirectory(dir=export.parent) as folder:
        copy = shutil.copy(export, folder)
        # DuckDB would download an extension, so there is no network.
        alone = ["unshare", "--map-root-user", "--net"]
        return cost_of([*alone, *argv, copy], cwd=folder, env=os.environ | {"HOME": folder})[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nsys-ai", metavar="PATH", help="its command, from `pip install nsys-ai`")
    parser.add_argument("--kernels", type=int, nargs="+", default=[200_000, 1_000_000, 5_000_000])
    parser.add_argument("--rounds", type=int, default=3, help="for the peers, which get the smallest export")
    options = parser.parse_args()
    peers = {"nsys analyze": [real_tools.nsys_with_stats(CURRENT) / "target-linux-x64/nsys", "analyze"]}
    peers |= {"nsys-ai": [options.nsys_ai, "diagnose"]} if options.nsys_ai else {}
    smallest, *larger = sorted(options.kernels)
    with tempfile.TemporaryDirectory() as folder:
        export = export_with(smallest, Path(folder))
        contenders = {name: lambda argv=argv: peer(argv, export) for name, argv in peers.items()}
        race = medians({"ours": lambda: ours(export), **contenders}, options.rounds)
        costs = {smallest: processor_time(export)}
        costs |= {size: processor_time(export_with(size, Path(folder))) for size in larger}
    own = race.pop("ours")
    ratios = [cost.seconds / own.seconds for cost in race.values()]
    for (name, cost), ratio in zip(race.items(), ratios, strict=True):
        print(f"{name}: {cost.seconds:.1f} s and {cost.megabytes:.0f} MB, {ratio:.1f} times our time")
    each = [cost.seconds / size for size, cost in costs.items()]
    for (size, cost), seconds in zip(costs.items(), each, strict=True):
        print(f"{size:,} kernels: {cost.seconds:.1f} CPU s, {seconds * 1e6:.1f} us, {cost.megabytes:.0f} MB")
    is_small = max(cost.megabytes for cost in costs.values()) < MAX_MEGABYTES
    return int(not (min(ratios) > 1 and each[-1] < MAX_GROWTH * each[0] and is_small))


if __name__ == "__main__":
    sys.exit(main())
