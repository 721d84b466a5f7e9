"""Rank a program's Python and native functions by the samples that nsys took in them.

A third table holds only the samples from while the GPU idled, which show what kept it waiting.
"""

import collections
import functools
import html
import json
import os
import re
from typing import Counter, Dict, Iterator, List, NamedTuple, Optional, Tuple

from ..breakdown import Table, TableName
from . import stacks
from .tables import top
from .timeline import CALLS, PROFILERS_THREADS, Timeline

LIBRARY = re.compile(r"/(site|dist)-packages/|/lib(64)?/python\d|^<frozen |^<string>$")
# A library's helper thread that is in one of these only waits for other threads or processes.
WAITS_FOR_OTHERS = re.compile(
    r"/lib(64)?/python[\d.]+/(threading|selectors|subprocess|multiprocessing/\w+)\.py$"
)
NSYS_AT_EXIT = ("at_exit", "<string>")
DATA_LOADER = "/torch/utils/data/dataloader.py"
SAMPLE = "Python Periodic Sampling"
IN_A_GAP = (
    "IFNULL((SELECT end FROM gaps WHERE gaps.start <= sample.start ORDER BY start DESC LIMIT 1), -1) > start"
)


class Frame(NamedTuple):
    function: str
    file: str
    line: int


class Tally:
    """Samples by function, each with the line and the library call that it spent most time in."""

    def __init__(self) -> None:
        self._places: Dict[Tuple[str, str], Counter[Tuple[int, str]]] = collections.defaultdict(
            collections.Counter
        )

    def add(self, stack: List[Frame]) -> None:
        """Count a sample for the innermost frame that is the user's own code, and not a library's."""
        at = next((at for at, frame in enumerate(stack) if not LIBRARY.search(frame.file)), 0)
        outermost = next((frame for frame in stack[:at][::-1] if frame.file[0] != "<"), None)
        into = f"{_module(outermost.file)}.{outermost.function}" if outermost else ""
        if any("importlib._bootstrap" in frame.file for frame in stack[:at]):
            into = "import"
        elif any(frame.file.endswith(DATA_LOADER) for frame in stack):
            into = "a DataLoader"
        self._places[stack[at].function, stack[at].file][stack[at].line, into] += 1

    def table(self) -> Table:
        rows = []
        for (function, file), places in self._places.items():
            [((line, into), _count)] = places.most_common(1)
            name = f"{function} ({os.path.basename(file)}:{max(line, 1)})" + (f" in {into}" if into else "")
            rows.append((name, sum(places.values()), sum(places.values())))
        return top(rows)


def _module(file: str) -> str:
    return re.sub(r".*/(\w+-packages|python[\d.]+)/|(/__init__)?\.py$", "", file).replace("/", ".")


def tables(timeline: Timeline) -> Dict[TableName, Table]:
    launching = (
        {tid for (tid,) in timeline.rows(f"SELECT DISTINCT globalTid FROM {CALLS}")}
        if timeline.has(CALLS)
        else set()
    )
    everything, while_idle = Tally(), Tally()
    for thread, is_idle, stack in _python_samples(timeline):
        is_helper = WAITS_FOR_OTHERS.search(stack[0].file) and all(LIBRARY.search(f.file) for f in stack)
        if not is_helper and stack[0][:2] != NSYS_AT_EXIT:
            everything.add(stack)
        if is_idle and thread in launching:
            while_idle.add(stack)
    native, native_idle = collections.Counter(), collections.Counter()  # type: Counter[str], Counter[str]
    for thread, is_idle, name, count in _native_samples(timeline):
        native[name] += count
        native_idle[name] += count if is_idle and thread in launching else 0
    idle = while_idle.table()
    found: Dict[TableName, Table] = {
        "python": everything.table(),
        "native": top((name, count, count) for name, count in native.items()),
        "while_idle": idle if idle["rows"] else top((n, c, c) for n, c in native_idle.items() if c),
    }
    return {name: table for name, table in found.items() if table["rows"]}


def forked_share(timeline: Timeline) -> float:
    """Return the share of the CPU samples in forked Python processes, which lose nsys's Python sampler."""
    if not timeline.has("COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS") or not _has_payloads(timeline):
        return 0
    query = "SELECT DISTINCT globalTid >> 24 FROM NVTX_EVENTS WHERE jsonText LIKE ?"
    sampled = {process for (process,) in timeline.rows(query, f'{{"{SAMPLE}"%')}
    query = """
        SELECT globalTid >> 24, COUNT(*), MAX(value GLOB '*/python[0-9]*' OR value GLOB '*/libpython*')
        FROM COMPOSITE_EVENTS AS sample JOIN SAMPLING_CALLCHAINS AS frame ON frame.id = sample.id
        JOIN StringIds ON StringIds.id = module WHERE stackDepth = 0 GROUP BY 1
    """
    processes = list(timeline.rows(query))
    forked = sum(count for process, count, is_python in processes if is_python and process not in sampled)
    return (
        float(forked / sum(count for _process, count, _is_python in processes)) if sampled and forked else 0
    )


def _has_payloads(timeline: Timeline) -> bool:
    return "jsonText" in {column[1] for column in timeline.rows("PRAGMA table_info(NVTX_EVENTS)")}


def _python_samples(timeline: Timeline) -> Iterator[Tuple[int, bool, List[Frame]]]:
    if not _has_payloads(timeline):
        return

    @functools.lru_cache(maxsize=2**14)
    def text(number: Optional[int]) -> str:
        (value,) = next(timeline.rows("SELECT value FROM StringIds WHERE id = ?", number), ("?",))
        return html.unescape(value) or "?"

    query = f"SELECT globalTid, {IN_A_GAP}, jsonText FROM NVTX_EVENTS AS sample WHERE jsonText LIKE ?"
    for thread, is_idle, payload in timeline.rows(query, f'{{"{SAMPLE}"%'):
        frames = json.loads(payload)[SAMPLE].get("Frames") or ()
        stack = [Frame(text(f.get("Function")), text(f.get("File")), f.get("Line", 0)) for f in frames]
        if stack:
            yield thread, is_idle, stack


def _native_samples(timeline: Timeline) -> Iterator[Tuple[int, bool, str, int]]:
    if not timeline.has("COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS", "ThreadNames"):
        return
    query = f"""
        SELECT globalTid, {IN_A_GAP}, CASE WHEN NOT unresolved THEN symbol.value END, module.value, COUNT(*)
        FROM SAMPLING_CALLCHAINS AS frame JOIN COMPOSITE_EVENTS AS sample ON sample.id = frame.id
        JOIN StringIds AS symbol ON symbol.id = frame.symbol
        JOIN StringIds AS module ON module.id = frame.module
        WHERE stackDepth = 0 AND globalTid NOT IN ({PROFILERS_THREADS}) GROUP BY 1, 2, 3, 4
    """
    for thread, is_idle, symbol, module, count in timeline.rows(query):
        if not stacks.PROFILERS_MODULE.search(module):
            yield thread, is_idle, f"{symbol or 'unnamed code'} ({os.path.basename(module)})", count
