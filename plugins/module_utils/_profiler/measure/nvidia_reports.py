"""Read the tables that NVIDIA's tools work out themselves: those of ``nsys stats``, and ncu's details."""

import collections
import contextlib
import csv
import os
import re
from typing import Callable, Counter, Dict, Iterator, List, Tuple

from ..breakdown import Advice, Table, TableName, TimeBreakdown
from .tables import MAX_ROWS, top

RunProfiler = Callable[..., str]  # runs nsys or ncu with these arguments, and returns what it printed
# Each with its name before nsys 2023.2.
WITH_GPU: Dict[TableName, Tuple[str, str]] = {
    "kernels": ("cuda_gpu_kern_sum", "gpukernsum"),
    "copies": ("cuda_gpu_mem_time_sum", "gpumemtimesum"),
    "ranges": ("nvtx_sum", "nvtxsum"),
    "waits": ("cuda_api_sum", "cudaapisum"),
}
WITHOUT_GPU: Dict[TableName, Tuple[str, str]] = {
    "ranges": WITH_GPU["ranges"],
    "waits": ("osrt_sum", "osrtsum"),
}
CUDA_WAIT = re.compile(r"Synchronize|Memcpy")
# PyTorch numbers each call of an operator, and nsys puts a colon before a range that has no domain.
NOT_OF_THE_NAME = re.compile(r"^:|, (seq|op_id) = \d+.*")
csv.field_size_limit(2**24)


def of_nsys(nsys: RunProfiler, export: str, *, has_gpu_work: bool) -> Dict[TableName, Table]:
    """Run the reports of ``nsys stats`` that this release has, and return the largest rows of each."""
    known = nsys("stats", "--help-reports")
    reports = WITH_GPU if has_gpu_work else WITHOUT_GPU
    wanted = {table: name for table, names in reports.items() for name in names if f" {name}" in known}
    stem = os.path.splitext(export)[0]
    if wanted:
        nsys("stats", f"--report={','.join(wanted.values())}", "--format=csv", f"--output={stem}", export)
    tables = {}
    for table, name in wanted.items():
        with contextlib.suppress(FileNotFoundError):
            tables[table] = table_in(f"{stem}_{name}.csv", only_waits=table == "waits" and has_gpu_work)
            os.unlink(f"{stem}_{name}.csv")
    return {name: table for name, table in tables.items() if table["rows"]}


def table_in(path: str, *, only_waits: bool = False) -> Table:
    """Read one such CSV file. Each has the time in its second column, then the count, and the name last."""
    with open(path, encoding="utf-8", errors="replace", newline="") as file:
        lines = (line for line in csv.reader(file) if len(line) > 3 and line[1].isdigit())
        rows = ((NOT_OF_THE_NAME.sub("", line[-1]), int(line[1]) / 1e9, int(line[2])) for line in lines)
        return top(row for row in rows if not only_waits or CUDA_WAIT.search(row[0]))


def details_in(path: str) -> TimeBreakdown:
    """Read ncu's CSV page of details: each kernel's time, and the gains that ncu's rules expect."""
    durations = {
        row["ID"]: (row["Kernel Name"], float(row["Metric Value"].replace(",", "")) / 1e9)
        for row in ncu_rows(path)
        if row.get("Metric Name") == "Duration" and re.fullmatch(r"[\d,.]+", row["Metric Value"])
    }
    kernels = top((name, seconds, 1) for name, seconds in durations.values())
    gains: Counter[Tuple[str, str]] = collections.Counter()
    texts = {}
    for row in ncu_rows(path):
        # A "local" gain is of one unit of the GPU, and says nothing of the kernel's time.
        if row.get("Estimated Speedup Type") == "global" and row["ID"] in durations:
            key = row["Kernel Name"], row["Rule Name"]
            gains[key] += int(float(row["Estimated Speedup"] or 0) * 1e7 * durations[row["ID"]][1])
            texts[key] = row["Rule Description"]
    advice: List[Advice] = [
        {"kernel": key[0], "rule": key[1], "text": texts[key], "gain": gain / 1e9 / kernels["total"]}
        for key, gain in gains.most_common(MAX_ROWS)
        if gain
    ]
    return {"tables": {"kernels": kernels} if durations else {}, "advice": advice}


def ncu_rows(path: str) -> Iterator[Dict[str, str]]:
    with open(path, encoding="utf-8", errors="replace", newline="") as file:
        yield from csv.DictReader(line for line in file if not line.startswith("=="))
