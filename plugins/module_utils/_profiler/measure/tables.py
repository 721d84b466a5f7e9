"""Reduce a long list of functions or kernels to a table of the few that took the most time."""

import heapq
from typing import Dict, Iterable, List, Tuple

from ..breakdown import Table

MAX_ROWS = 10
MAX_CHARACTERS = 1000  # the name of a C++ template can fill pages


def top(rows: Iterable[Tuple[str, float, int]]) -> Table:
    """Take rows of a name, an amount and a count. Add up those of one name, and keep the largest."""
    sums: Dict[str, List[float]] = {}
    for name, amount, count in rows:
        so_far = sums.setdefault(name[:MAX_CHARACTERS], [0, 0])
        so_far[:] = so_far[0] + amount, so_far[1] + count
    largest = heapq.nlargest(MAX_ROWS, sums.items(), key=lambda item: item[1][0])
    return {
        "total": sum(amount for amount, _count in sums.values()),
        "rows": [{"name": name, "amount": amount, "count": int(count)} for name, (amount, count) in largest],
    }
