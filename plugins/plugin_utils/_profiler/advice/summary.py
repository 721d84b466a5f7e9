"""Combine the measurements of all ranks into a capture's summary: a headline, top lists and advice.

The terminal, the JSON file and the web page all show this one summary.
"""

from __future__ import annotations

import signal
from collections.abc import Sequence
from typing import TypedDict, cast

from ....module_utils._profiler.breakdown import Advice, GpuTime, Table, TableName, TimeBreakdown
from ....module_utils._profiler.measure.tables import top
from ....module_utils._profiler.results import CaptureResult
from ..formatting import duration, percent
from . import observations
from .observations import Observation

TITLES: dict[TableName, str] = {
    "while_idle": "What the CPU did while the GPU idled",
    "python": "Python functions",
    "native": "Native functions",
    "kernels": "Kernels",
    "ranges": "NVTX ranges",
    "copies": "Copies",
    "waits": "Waits",
}
OF_SAMPLES = ("while_idle", "python", "native")


class Entry(TypedDict):
    name: str
    share: float  # of its list
    seconds: float | None  # None for samples
    count: int


class Summary(TypedDict):
    headline: list[str]
    seconds: float | None
    gpu_busy: float | None
    gpu_busy_after_start_up: float | None
    cores_busy: float | None
    observations: list[Observation]
    top: dict[TableName, list[Entry]]


def of(measured: CaptureResult) -> Summary:
    digests = [rank["digest"] for rank in measured["ranks"] if rank["digest"]]
    tables = _tables(digests)
    gpus = [digest["gpu"] for digest in digests if "gpu" in digest]
    # Each field is a time or a count, so over the ranks it adds up.
    figures = [cast("dict[str, float]", gpu) for gpu in gpus]
    gpu = cast(GpuTime, {name: sum(one[name] for one in figures) for name in figures[0]}) if gpus else None
    cores = [sum(parts) / len(parts) for parts in (digest.get("cpu_timeline") for digest in digests) if parts]
    forked = sum(digest.get("forked", 0) for digest in digests) / max(1, len(digests))
    cpu = observations.Cpu(sum(cores) if cores else None, forked)
    summary: Summary = {
        "headline": [],
        "seconds": max((digest["seconds"] for digest in digests if "seconds" in digest), default=None),
        "gpu_busy": gpu["busy"] / sum(d["seconds"] for d in digests if "gpu" in d) if gpu else None,
        "gpu_busy_after_start_up": gpu["steady_busy"] / gpu["steady"] if gpu and gpu["steady"] else None,
        "cores_busy": cpu.cores_busy,
        "observations": observations.of(gpu, tables, _advice(digests), cpu),
        "top": {name: _entries(name, table) for name, table in tables.items()},
    }
    headline = [*_ending(measured), *_headline(summary, measured)]
    if forked >= observations.MIN_SHARE:
        headline.append("nsys cannot see the Python functions of forked processes, so the lists lack them.")
    return {**summary, "headline": headline}


def _ending(measured: CaptureResult) -> list[str]:
    status = measured["status"]
    if not status or measured["cut_off"] or measured["interrupted"]:
        return []
    killers = {128 + number: number.name for number in signal.Signals}  # as a shell tells of them
    cause = f", as after {killers[status]}" if status in killers else ""
    return [f"The program ended with status {status}{cause}."]


def _advice(digests: Sequence[TimeBreakdown]) -> list[Advice]:
    """Collect ncu's advice without repeats, as ranks mostly run the same kernels."""
    return list(
        {(a["kernel"], a["rule"]): a for digest in digests for a in digest.get("advice", ())}.values()
    )


def _tables(digests: Sequence[TimeBreakdown]) -> dict[TableName, Table]:
    merged: dict[TableName, Table] = {}
    for name in TITLES:
        parts = [digest["tables"][name] for digest in digests if name in digest.get("tables", {})]
        rows = ((row["name"], row["amount"], row["count"]) for part in parts for row in part["rows"])
        total = sum(part["total"] for part in parts)
        if total:
            merged[name] = {"total": total, "rows": top(rows)["rows"]}
    # A few samples of a helper script do not make it a Python program.
    if (
        "python" in merged
        and 10 * merged["python"]["total"] < merged.get("native", merged["python"])["total"]
    ):
        del merged["python"]
    return merged


def _entries(name: TableName, table: Table) -> list[Entry]:
    return [
        {
            "name": row["name"],
            "share": row["amount"] / table["total"],
            "seconds": None if name in OF_SAMPLES else row["amount"],
            "count": row["count"],
        }
        for row in table["rows"]
    ]


def _headline(summary: Summary, measured: CaptureResult) -> list[str]:
    ranks = len({rank["number"] for rank in measured["ranks"] if rank["digest"]})
    of_ranks = f" of {ranks} ranks" if ranks > 1 else ""
    interrupted = " until it was interrupted" if measured["interrupted"] else ""
    why = " until the time limit" if measured["window_closed"] else interrupted
    if not measured.get("exported"):
        sentences = ["The recording could not be read."]
    elif summary["seconds"] is None:
        sentences = [f"The capture holds {measured.get('kernels', 0)} kernel launches{of_ranks}."]
    else:
        sentences = [f"The capture covers {duration(summary['seconds'])}{of_ranks}{why}."]
    if measured["launch_limit"]:
        sentences.append(
            f"ncu profiles only the first {measured['launch_limit']} launches, as it runs each of them many "
            "times. Its options --launch-count, --launch-skip and --kernel-name choose others."
        )
    if summary["gpu_busy"] is not None and summary["gpu_busy_after_start_up"] is not None:
        sentences.append(
            f"The GPU worked for {percent(summary['gpu_busy'])} of that time, and for "
            f"{percent(summary['gpu_busy_after_start_up'])} after the start-up."
        )
    elif summary["seconds"] is not None:
        sentences.append("No work on a GPU was recorded.")
    if summary["cores_busy"] is not None:
        sentences.append(f"On average {summary['cores_busy']:.1f} CPU cores were busy.")
    return sentences
