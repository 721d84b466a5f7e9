"""Count the whole and the broken call stacks in an export of nsys, and find the file that breaks most.

A stack breaks where code lacks unwind tables or frame pointers, so the user can often mend that file.
"""

import collections
import contextlib
import itertools
import re
from typing import Counter, Iterator, List, NamedTuple

from ..._common import nsys_export
from ..results import CaptureResult

SAMPLES_PER_STACK = 4
FRAMES = """
SELECT frame.id, symbol.value, module.value, frame.unresolved FROM SAMPLING_CALLCHAINS AS frame
JOIN StringIds AS symbol ON symbol.id = frame.symbol JOIN StringIds AS module ON module.id = frame.module
ORDER BY frame.id, frame.stackDepth
"""
# nsys ends even a whole stack with "[Broken backtraces]", so a stack is judged by where it gets to.
ROOT_SYMBOL = re.compile(r"_start$|__libc_start_|start_thread|_*clone3?$|thread_start|\[Max depth\]")
SYSTEM_MODULE = re.compile(r"^\[|/(libc|libpthread|ld)[-.][^/]*$")
NVIDIAS_MODULE = re.compile(r"/lib(cu|nv)[^/]*$")
PROFILERS_MODULE = re.compile(r"/target-linux-")
READY_MADE = re.compile(
    r"^/(usr/(?!local/)|lib|s?bin/)|/(site|dist)-packages/|/lib/python\d|/(lib)?python[\d.]*(\.so[^/]*)?$"
)
LOADER = re.compile(r"/ld[-.][^/]*$")
MIN_SAMPLES_FOR_NAMES = 8


class Frame(NamedTuple):
    symbol: str
    module: str
    unresolved: bool


def measure(export: str) -> CaptureResult:
    whole = 0
    broken: Counter[str] = collections.Counter()
    quarters_without_stack: Counter[str] = collections.Counter()
    own: Counter[str] = collections.Counter()
    unnamed: Counter[str] = collections.Counter()
    for stack in _stacks(export):
        top = stack[0]
        quarters_without_stack[top.module] += 1 if len(stack) == 1 else 1 - SAMPLES_PER_STACK
        if _is_overhead(stack):
            continue
        if len(stack) > 1 and _is_whole(stack):
            whole += 1
        elif len(stack) > 1:
            broken[next((frame for frame in stack[::-1] if frame.module[:1] != "["), top).module] += 1
        if is_users_to_build(top.module):
            own[top.module] += 1
            unnamed[top.module] += top.unresolved
    # A stack that fails at its first step looks like the three samples in four that get none.
    for module, quarters in quarters_without_stack.items():
        if not PROFILERS_MODULE.search(module) and not LOADER.search(module):
            broken[module] += max(0, quarters) // SAMPLES_PER_STACK
    busiest = next((name for name, count in own.most_common(1) if count >= MIN_SAMPLES_FOR_NAMES), None)
    return {
        "whole_stacks": whole,
        "broken_stacks": sum(broken.values()),
        "breaks_in": max(+broken, key=broken.__getitem__, default=None),
        "lacks_symbols": busiest if busiest and 2 * unnamed[busiest] > own[busiest] else None,
    }


def is_users_to_build(module: str) -> bool:
    others = (SYSTEM_MODULE, NVIDIAS_MODULE, PROFILERS_MODULE, READY_MADE)
    return not any(pattern.search(module) for pattern in others)


def _is_overhead(stack: List[Frame]) -> bool:
    """Whether a sample is of the loader's or nsys's own work, which can outweigh a short program."""
    others = [frame.module for frame in stack if not SYSTEM_MODULE.search(frame.module)]
    if others:
        return all(map(PROFILERS_MODULE.search, others))
    return any(LOADER.search(frame.module) for frame in stack)


def _stacks(export: str) -> Iterator[List[Frame]]:
    with contextlib.closing(nsys_export.rows(export, "SAMPLING_CALLCHAINS", FRAMES)) as rows:
        for _sample, frames in itertools.groupby(rows, key=lambda row: row[0]):
            yield [Frame(symbol, module, bool(unresolved)) for _id, symbol, module, unresolved in frames]


def _is_whole(stack: List[Frame]) -> bool:
    """Whether a stack reaches its thread's start. Without libc's symbols, only the file shows that."""
    files = [frame.module for frame in stack if frame.module[:1] != "["]
    back_in_libc = files and SYSTEM_MODULE.search(files[-1]) and not all(map(SYSTEM_MODULE.search, files))
    return bool(back_in_libc) or any(ROOT_SYMBOL.match(frame.symbol) for frame in stack)
