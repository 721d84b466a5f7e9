"""Read the kernel's samples of native code: which functions ran, and when a rank spun inside MPI."""

import collections
import itertools
import os
from typing import Counter, Dict, Iterator, List, Mapping, Set, Tuple

from . import stacks
from .export import Export, listed
from .intervals import Interval, Intervals
from .threads import INTERPRETER

TABLES = ("COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS")
FRAMES = "SAMPLING_CALLCHAINS AS frame JOIN COMPOSITE_EVENTS AS sample ON sample.id = frame.id"
SYMBOL = "CASE WHEN NOT IFNULL(unresolved, 0) THEN symbol END"
CALLER = "stackDepth > 1"  # a broken stack has a mark at depth 1
MPI_LIBRARY = r"/lib(mpi|mpich|open-pal|uc[pst])[._][^/]*$"

Spans = Mapping[int, Tuple[int, int]]  # by process


class NativeSamples:
    def __init__(self, export: Export, profilers_threads: Set[int]) -> None:
        self._export = export
        self._wanted = f"globalTid NOT IN {listed(profilers_threads)}"
        self._has_any = export.has(*TABLES)
        self.by_process: Dict[int, Counter[str]] = collections.defaultdict(collections.Counter)
        self.in_python: Set[int] = set()  # the processes that ran an interpreter
        interpreters = export.ids_of(INTERPRETER, "*python*")
        query = (
            f"SELECT globalTid >> 24, {SYMBOL}, module, COUNT(*) FROM {FRAMES} "
            f"WHERE stackDepth = 0 AND {self._wanted} GROUP BY 1, 2, 3"
        )
        for process, symbol, module, count in export.rows(query) if self._has_any else ():
            if not stacks.PROFILERS_MODULE.search(export.text(module)):
                self.by_process[process][self._name(symbol, module)] += count
            if module in interpreters:
                self.in_python.add(process)

    def _name(self, symbol: int, module: int) -> str:
        function = "unnamed code" if symbol is None else self._export.text(symbol)
        return f"{function} ({os.path.basename(self._export.text(module))})"

    def count(self, process: int) -> int:
        return sum(self.by_process.get(process, {}).values())

    def functions(self, spans: Spans) -> Iterator[Tuple[str, float, int]]:
        """Yield the rows of a table of the functions that ran, without nsys's own."""
        query = (
            f"SELECT {SYMBOL}, module, COUNT(*) FROM {FRAMES} "
            f"WHERE stackDepth = 0 AND {self._wanted} AND {_within(spans)} GROUP BY 1, 2"
        )
        for symbol, module, count in self._export.rows(query) if self._has_any else ():
            if not stacks.PROFILERS_MODULE.search(self._export.text(module)):
                yield self._name(symbol, module), count, count

    def stacks(self, spans: Spans) -> Iterator[Tuple[List[str], float]]:
        """Yield the stacks, outermost first. nsys unwinds only some samples, and those stand for all."""
        query = (
            f"SELECT frame.id, {SYMBOL}, module FROM {FRAMES} WHERE {_within(spans)} "
            f"AND {self._wanted} ORDER BY frame.id, stackDepth DESC"
        )
        found: Counter[Tuple[Tuple[int, int], ...]] = collections.Counter()
        rows = self._export.rows(query) if self._has_any else ()
        for _sample, frames in itertools.groupby(rows, key=lambda row: row[0]):
            found[tuple((symbol, module) for _id, symbol, module in frames)] += 1
        shortest = 2 if any(len(stack) > 1 for stack in found) else 1
        for stack, count in found.items():
            names = [self._name(*frame) for frame in stack]
            if len(stack) >= shortest:
                yield [name for name in names if not name.startswith("[") and "[Unknown]" not in name], count

    def in_mpi(self, thread: int) -> Intervals:
        """Return when a thread was inside MPI, which spins while it waits, and so seems to run."""
        libraries = self._export.ids_of(MPI_LIBRARY, "*/lib*") if self._has_any else set()
        if not libraries:
            return Intervals()
        # A sample without a stack may be in a helper of MPI's, so it counts only if no sample has a stack.
        has_stacks = self._export.value(f"SELECT 1 FROM {FRAMES} WHERE globalTid = {thread:d} AND {CALLER}")
        query = (
            f"SELECT start, MAX(module IN {listed(libraries)}) FROM {FRAMES} WHERE globalTid = {thread:d} "
            f"GROUP BY sample.id HAVING COUNT(*) > {int(bool(has_stacks))} ORDER BY 1"
        )
        return Intervals(_since_the_last(self._export.rows(query)))


def _within(spans: Spans) -> str:
    """Return the SQL for samples of these processes, each in its own span. Without any, all are wanted."""
    cases = "".join(f" WHEN {one:d} THEN start BETWEEN {a:d} AND {b:d}" for one, (a, b) in spans.items())
    return f"CASE globalTid >> 24{cases} END" if spans else "1"


def _since_the_last(samples: Iterator[Tuple[int, ...]]) -> Iterator[Interval]:
    before = None
    for time, is_wanted in samples:
        if is_wanted and before is not None:
            yield before, time
        before = time
