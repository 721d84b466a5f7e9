"""Choose which ranks of a job are recorded, and name a set of ranks in a message.

A profiler in each of a thousand ranks would write more than anybody reads, so the default is a sample.
"""

import itertools
import re
from typing import Iterable, List, Tuple

from .._common.errors import Failure

SAMPLE, ALL = "", "all"
MOST_IN_SAMPLE = 16


def spans(choice: str) -> List[Tuple[int, int]]:
    """Read a list such as "0,8-11" as the first and last rank of each part. Raises Failure for other text."""
    parts = [re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part, re.ASCII) for part in choice.split(",")]
    found = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    if len(found) < len(parts) or any(first > last for first, last in found):
        raise Failure(f"--ranks takes `all` or a list such as 0,8-11, and not `{choice}`")
    return found


def chosen(choice: str, size: int) -> List[int]:
    """List the ranks to record in a job of this size."""
    if choice == ALL:
        return list(range(size))
    if choice == SAMPLE:  # an odd stride meets every place on a node of 2, 4 or 8 GPUs
        return list(range(0, size, (size + MOST_IN_SAMPLE - 1) // MOST_IN_SAMPLE | 1))
    return sorted({rank for first, last in spans(choice) for rank in range(first, min(last + 1, size))})


def as_arithmetic(choice: str, rank: str, size: str) -> str:
    """Give ``chosen`` as a shell's arithmetic over two variables, for a rank that has no Python."""
    if choice == ALL:
        return "1"
    if choice == SAMPLE:
        return f"{rank} % (({size} + {MOST_IN_SAMPLE - 1}) / {MOST_IN_SAMPLE} | 1) == 0"
    return " || ".join(f"({rank} >= {first} && {rank} <= {last})" for first, last in spans(choice))


def named(ranks: Iterable[int]) -> str:
    """Return such as "rank 3" or "ranks 0, 8-11"."""
    ordered = sorted(ranks)
    runs = [[rank for _at, rank in run] for _offsets, run in itertools.groupby(enumerate(ordered), _offset)]
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"rank{'s' if len(ordered) > 1 else ''} {', '.join(parts)}"


def _offset(entry: Tuple[int, int]) -> int:
    return entry[1] - entry[0]
