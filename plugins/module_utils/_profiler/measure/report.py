"""Measure where the time went in one report of nsys or ncu.

This needs only the report, and the profiler that can export it. It knows nothing of how it was recorded.
"""

import os
from typing import Callable, Optional, Tuple

from ..._common import nsys_export
from ..breakdown import TimeBreakdown
from ..results import CONTAINER_CLIENTS, CaptureResult
from . import account, ncu_details, stacks
from .export import Export
from .gpu_operations import KERNELS

RunProfiler = Callable[..., str]  # runs nsys or ncu with these arguments, and returns what it printed
CLIENTS = (*CONTAINER_CLIENTS, "srun", "sbatch", "salloc")
MIN_OWN_SAMPLES = 250  # half a second of one core


def of_nsys(report: str, nsys: RunProfiler) -> Tuple[TimeBreakdown, CaptureResult]:
    """Return the breakdown of the time, and the counts that show how complete the report is.

    Both are empty if nsys cannot export it. The report's folder takes the export for a while.
    """
    export = exported(report, nsys)
    if not export:
        return {}, {}
    try:
        breakdown, counts = of_export(export)
        client = _client(export, counts["samples"]) if counts["samples"] and not counts["kernels"] else None
        return breakdown, {**counts, "client": client, **stacks.measure(export)}
    finally:
        os.unlink(export)


def exported(report: str, nsys: RunProfiler) -> Optional[str]:
    """Export a report into its own folder, with its Python samples. Return the path, if that works."""
    export = os.path.join(os.path.dirname(report), "export.sqlite")
    with_python = ["--include-json=true"] if "--include-json" in nsys("export", "--help") else []
    nsys("export", "--type=sqlite", *with_python, f"--output={export}", report)
    return export if os.path.isfile(export) else None


def of_export(path: str) -> Tuple[TimeBreakdown, CaptureResult]:
    with Export(path) as export:
        samples, kernels = (
            sum(n for (n,) in export.rows_of(t, "COUNT(*)")) for t in ("COMPOSITE_EVENTS", KERNELS)
        )
        diagnostics = nsys_export.diagnostics(path)
        return account.of(export), {
            "exported": True,
            "samples": samples,
            "kernels": kernels,
            "diagnostics": diagnostics,
        }


def of_ncu(report: str, ncu: RunProfiler) -> Tuple[TimeBreakdown, CaptureResult]:
    details = os.path.join(os.path.dirname(report), "details.csv")
    ncu("--import", report, "--page=details", "--csv", "--print-units=base", f"--log-file={details}")
    if not os.path.isfile(details):
        return {}, {}
    launches = {row["ID"] for row in ncu_details.rows(details)}
    return ncu_details.breakdown(details), {"exported": True, "kernels": len(launches)}


def _client(export: str, samples: int) -> Optional[str]:
    """Name the program, such as docker, that handed the real work on, if the report holds little else."""
    query = """
        SELECT value, (SELECT COUNT(*) FROM COMPOSITE_EVENTS WHERE globalTid >> 24 = names.globalTid >> 24)
        FROM ThreadNames AS names JOIN StringIds ON id = nameId
        WHERE value IN ({}) AND names.globalTid IN (SELECT globalTid FROM SCHED_EVENTS)
        GROUP BY globalTid >> 24
    """.format(", ".join(map(repr, CLIENTS)))
    clients = list(nsys_export.rows(export, "SCHED_EVENTS", query))
    others = samples - sum(count for _name, count in clients)
    return str(clients[0][0]) if clients and others < MIN_OWN_SAMPLES else None
