"""Measure where the time went in one report of nsys or ncu.

This needs only the report, and the profiler that can export it. It knows nothing of how it was recorded.
"""

import os
from typing import Optional, Tuple

from ..._common import nsys_export
from ..breakdown import TimeBreakdown
from ..results import CONTAINER_CLIENTS, CaptureResult
from . import functions, nvidia_reports, stacks, timeline
from .nvidia_reports import RunProfiler

CLIENTS = (*CONTAINER_CLIENTS, "srun", "sbatch", "salloc")
MIN_OWN_SAMPLES = 250  # half a second of one core


def of_nsys(report: str, nsys: RunProfiler) -> Tuple[TimeBreakdown, CaptureResult]:
    """Return the breakdown of the time, and the counts that show how complete the report is.

    Both are empty if nsys cannot export it. The report's folder takes the export for a while.
    """
    export = os.path.join(os.path.dirname(report), "export.sqlite")
    with_python = ["--include-json=true"] if "--include-json" in nsys("export", "--help") else []
    nsys("export", "--type=sqlite", *with_python, f"--output={export}", report)
    if not os.path.isfile(export):
        return {}, {}
    try:
        breakdown = of_export(export)
        breakdown["tables"].update(nvidia_reports.of_nsys(nsys, export, has_gpu_work="gpu" in breakdown))
        samples = sum(nsys_export.select(export, "COUNT(*)", "COMPOSITE_EVENTS"))
        kernels = sum(nsys_export.select(export, "COUNT(*)", "CUPTI_ACTIVITY_KIND_KERNEL"))
        return breakdown, {
            "exported": True,
            "samples": samples,
            "kernels": kernels,
            "diagnostics": nsys_export.diagnostics(export),
            "client": _client(export, samples) if samples and not kernels else None,
            **stacks.measure(export),
        }
    finally:
        os.unlink(export)


def of_ncu(report: str, ncu: RunProfiler) -> Tuple[TimeBreakdown, CaptureResult]:
    details = os.path.join(os.path.dirname(report), "details.csv")
    ncu("--import", report, "--page=details", "--csv", "--print-units=base", f"--log-file={details}")
    if not os.path.isfile(details):
        return {}, {}
    launches = {row["ID"] for row in nvidia_reports.ncu_rows(details)}
    return nvidia_reports.details_in(details), {"exported": True, "kernels": len(launches)}


def of_export(export: str) -> TimeBreakdown:
    """Work out the figures that ``nsys stats`` does not give."""
    with timeline.Timeline(export) as recorded:
        return {
            **recorded.measure(),
            "tables": functions.tables(recorded),
            "forked": functions.forked_share(recorded),
        }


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
