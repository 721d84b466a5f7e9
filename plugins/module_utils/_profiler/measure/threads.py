"""Tell when each of the program's threads ran, waited for the GIL, or waited for something else.

The scheduler's switches show when a thread was off its core, and the traced system calls show why.
"""

import collections
import functools
from array import array
from typing import Dict, Iterator, List, MutableSequence, Optional, Set, Tuple

from .export import Export, listed, process_of
from .intervals import Interval, Intervals, union

# A thread that leaves its core outside a traced call was pushed off by another, and is soon back. For longer
# than this, it is in a call that nsys has not seen end.
LONGEST_PREEMPTION = 100_000_000
INTERPRETER = r"/(lib)?python[\d.]*t?(\.so[^/]*)?$"
NEVER_WAIT = r"^pthread_(cond_(signal|broadcast)|create)|^(mmap|munmap|mprotect)"


Edges = MutableSequence[int]  # the starts and ends of intervals, in turn


class Threads:
    def __init__(self, export: Export) -> None:
        self._export = export
        self.of_the_profiler = export.profilers_threads()
        self.has_switches = export.has("SCHED_EVENTS")
        self.on_core = self._on_core()
        self._calls: Optional[Dict[Tuple[int, bool], Edges]] = None

    def _on_core(self) -> Dict[int, Intervals]:
        spans: Dict[int, Edges] = collections.defaultdict(lambda: array("q"))
        ours = f"WHERE globalTid NOT IN {listed(self.of_the_profiler)}"
        samples = self._export.rows_of(
            "COMPOSITE_EVENTS", "globalTid, MIN(start), MAX(start)", f"{ours} GROUP BY 1"
        )
        sampled: Dict[int, Edges] = {thread: [first, last] for thread, first, last in samples}
        wanted = f"{ours} ORDER BY start"
        for moment, is_in, thread in self._export.rows_of(
            "SCHED_EVENTS", "start, isSchedIn, globalTid", wanted
        ):
            edges = spans[thread]
            if not edges and not is_in and sampled.get(thread, (moment,))[0] < moment:
                edges.append(sampled[thread][0])  # it ran already when the recording began
            if bool(is_in) != len(edges) % 2:
                edges.append(moment)
        for edges in spans.values():
            edges.append(self._export.length)  # ends the span of a thread that still runs
        spans = {**sampled, **spans}  # a thread may never leave its core
        return {thread: Intervals(_pairs(edges)) for thread, edges in spans.items() if len(edges) > 1}

    def of(self, process: int) -> List[int]:
        return [thread for thread in self.on_core if process_of(thread) == process]

    def gil(self, thread: int) -> Intervals:
        """Return when a thread that runs Python waited for the GIL."""
        return Intervals(self._in_calls(thread, is_gil=True))

    def blocked(self, thread: int, start: int, end: int) -> Intervals:
        """Return when a thread waited, also for the GIL."""
        shortest = LONGEST_PREEMPTION if self._export.has("OSRT_API") else 0
        off_core = self.on_core.get(thread, Intervals()).gaps(start, end) if self.has_switches else ()
        long_off = (gap for gap in off_core if gap[1] - gap[0] > shortest)
        return union([long_off, self._in_calls(thread, is_gil=True), self._in_calls(thread, is_gil=False)])

    def running(self, threads: Set[int], start: int, end: int) -> Intervals:
        """Return when any of these threads ran, or only lacked a core."""
        return union(self._running(thread, start, end) for thread in threads)

    def _running(self, thread: int, start: int, end: int) -> Iterator[Interval]:
        return self.blocked(thread, start, end).gaps(start, end)

    def _in_calls(self, thread: int, *, is_gil: bool) -> Iterator[Interval]:
        if self._calls is None:
            self._calls = self._read_calls()
        return _pairs(self._calls.get((thread, is_gil), array("q")))

    def _read_calls(self) -> Dict[Tuple[int, bool], Edges]:
        """Python's own locks are semaphores, so the interpreter waits on a condition only for the GIL."""
        export = self._export
        calls: Dict[Tuple[int, bool], Edges] = collections.defaultdict(functools.partial(array, "q"))
        conditions = listed(export.ids_of(r"^pthread_cond_(timed)?wait", "pthread_cond_*"))
        interpreters = listed(export.ids_of(INTERPRETER, "*python*"))
        by_python = f"SELECT id FROM OSRT_CALLCHAINS WHERE stackDepth = 1 AND module IN {interpreters}"
        is_gil = "0"
        if export.has("OSRT_CALLCHAINS"):
            is_gil = f"nameId IN {conditions} AND IFNULL(callchainId IN ({by_python}), 0)"
        wanted = (
            f"WHERE globalTid NOT IN {listed(self.of_the_profiler)} "
            f"AND nameId NOT IN {listed(export.ids_of(NEVER_WAIT, '[pm]*'))} ORDER BY start"
        )
        for thread, gil, start, end in export.rows_of("OSRT_API", f"globalTid, {is_gil}, start, end", wanted):
            calls[thread, bool(gil)].extend((start, end))
        return calls


def _pairs(edges: Edges) -> Iterator[Interval]:
    each = iter(edges)
    return zip(each, each)
