"""The largest rows of a list."""

import heapq
from typing import Dict, Iterable, List, Tuple

from ..results import Table

MOST_ROWS = 10
MOST_CHARACTERS = 1000  # the name of a C++ template can fill pages


def top(rows: Iterable[Tuple[str, float, int]]) -> Table:
    """Takes names with their amounts and counts, and adds up those of one name."""
    sums: Dict[str, List[float]] = {}
    for name, amount, count in rows:
        so_far = sums.setdefault(name[:MOST_CHARACTERS], [0, 0])
        so_far[:] = so_far[0] + amount, so_far[1] + count
    largest = heapq.nlargest(MOST_ROWS, sums.items(), key=lambda item: item[1][0])
    return {
        "total": sum(amount for amount, _count in sums.values()),
        "rows": [{"name": name, "amount": amount, "count": int(count)} for name, (amount, count) in largest],
    }
