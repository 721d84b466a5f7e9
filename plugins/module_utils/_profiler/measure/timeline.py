"""Measure when the GPU and the CPUs worked, from the SQLite export of an nsys report.

Rows are streamed, so memory stays flat however long the recording is.
"""

import math
from typing import Any, Dict, Iterable, Iterator, List, Tuple

from ..._common import nsys_export
from ..breakdown import GpuTime, TimeBreakdown

Span = Tuple[int, int]  # in nanoseconds
PARTS = 120
GPU_WORK = tuple(f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE"))
COPIES, CALLS = GPU_WORK[1], "CUPTI_ACTIVITY_KIND_RUNTIME"
# Loading libraries and the first steps take long and launch little, so they fall in this share of the work.
START_UP_SHARE = 0.1
SHORT_GAP = 200_000  # what it takes a slow program to launch its next kernel
PAGEABLE, DEVICE_TO_HOST = 0, 2  # in nsys's tables of memory kinds and copy kinds
PROFILERS_THREADS = """
    SELECT globalTid FROM ThreadNames JOIN StringIds ON id = nameId
    WHERE value LIKE '%NSys%' OR value LIKE '*%' OR value LIKE 'CUPTI%'
"""


class Timeline:
    """After ``measure``, the temporary table ``gaps`` holds the times in which the GPU idled."""

    def __init__(self, export: str) -> None:
        self._database = nsys_export.connect(export)
        self._tables = {name for (name,) in self.rows("SELECT name FROM sqlite_master")}
        self._database.execute("CREATE TEMP TABLE gaps (start INTEGER PRIMARY KEY, end INTEGER)")

    def __enter__(self) -> "Timeline":
        return self

    def __exit__(self, *_exception: object) -> None:
        self._database.close()

    def has(self, *tables: str) -> bool:
        """Whether the export has all these tables. nsys leaves out one that would be empty."""
        return self._tables.issuperset(tables)

    def rows(self, query: str, *values: object) -> Iterator[Tuple[Any, ...]]:
        return self._database.execute(query, values)

    def measure(self) -> TimeBreakdown:
        (length,) = next(self.rows("SELECT MAX(duration) FROM ANALYSIS_DETAILS"))
        digest: TimeBreakdown = {"seconds": length / 1e9}
        if self.has("SCHED_EVENTS", "ThreadNames"):
            digest["cpu_timeline"] = _share_by_part(self._on_cpu(length), length)
        work = " UNION ALL ".join(f"SELECT start, end FROM {table}" for table in GPU_WORK if self.has(table))
        if work and next(self.rows(f"{work} LIMIT 1"), None):
            digest["gpu_timeline"] = _share_by_part(_merge_overlaps(self.rows(f"{work} ORDER BY 1")), length)
            digest["gpu"] = self._gpu_time(work)
        return digest

    def _on_cpu(self, length: int) -> Iterator[Span]:
        since: Dict[int, int] = {}
        switches = (
            f"SELECT start, isSchedIn, cpu FROM SCHED_EVENTS WHERE globalTid NOT IN ({PROFILERS_THREADS})"
        )
        for moment, is_in, cpu in self.rows(f"{switches} ORDER BY start"):
            if is_in:
                since[cpu] = moment
            elif cpu in since:
                yield since.pop(cpu), moment
        yield from ((moment, length) for moment in since.values())

    def _gpu_time(self, work: str) -> GpuTime:
        count, last = next(self.rows(f"SELECT COUNT(*), MAX(end) FROM ({work})"))
        skipped = int(count * START_UP_SHARE)
        first, _end = next(self.rows(f"{work} ORDER BY 1 LIMIT 1 OFFSET ?", skipped))
        busy, idle_since = 0, first
        for start, end in _merge_overlaps(self.rows(f"{work} ORDER BY 1")):
            busy += end - start
            if start > idle_since:
                self.rows("INSERT INTO gaps VALUES (?, ?)", idle_since, start)
            idle_since = max(idle_since, end)
        _count, short = self._sum("gaps", f"end - start < {SHORT_GAP}")
        _count, idle = self._sum("gaps", "1")
        pageable = f"start >= {first} AND {PAGEABLE} IN (srcKind, dstKind)"
        waits, waiting = self._waits(first, last)
        return {
            "busy": busy / 1e9,
            "steady": (last - first) / 1e9,
            "steady_busy": (last - first) / 1e9 - idle,
            "short_gaps": short,
            "long_gaps": idle - short,
            "operations": count - skipped,
            "pageable_copies": self._sum(COPIES, pageable)[1] if self.has(COPIES) else 0,
            "waiting": waiting,
            "waits": waits,
        }

    def _waits(self, first: int, last: int) -> Tuple[int, float]:
        """Count and time the CPU's waits for the GPU. A copy to the host is such a wait."""
        if not self.has(CALLS):
            return 0, 0
        kinds = ["nameId IN (SELECT id FROM StringIds WHERE value LIKE 'cu%Synchronize%')"]
        if self.has(COPIES):
            to_host = f"SELECT globalPid >> 24, correlationId FROM {COPIES} WHERE copyKind = {DEVICE_TO_HOST}"
            kinds.append(f"(globalTid >> 24, correlationId) IN ({to_host})")
        counts, times = zip(*(self._sum(CALLS, f"start BETWEEN {first} AND {last} AND {k}") for k in kinds))
        return max(counts), sum(times)

    def _sum(self, table: str, condition: str) -> Tuple[int, float]:
        count, length = next(self.rows(f"SELECT COUNT(*), TOTAL(end - start) FROM {table} WHERE {condition}"))
        return count, length / 1e9


def _merge_overlaps(spans: Iterable[Tuple[int, ...]]) -> Iterator[Span]:
    """Join sorted spans that overlap, so that streams and GPUs that work at once count once."""
    current = None
    for start, end in spans:
        if current and start > current[1]:
            yield current
            current = None
        current = (current[0], max(current[1], end)) if current else (start, end)
    if current:
        yield current


def _share_by_part(spans: Iterable[Span], length: int) -> List[float]:
    """Cut the recording into equal parts, and say how much of each the spans cover."""
    parts, width = [0.0] * PARTS, max(length, 1) / PARTS
    for start, end in spans:
        for part in range(max(0, int(start / width)), min(PARTS, math.ceil(end / width))):
            parts[part] += (min(end, (part + 1) * width) - max(start, part * width)) / width
    return [round(share, 3) for share in parts]
