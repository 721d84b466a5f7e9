"""Split a GPU's time into compute, communication and copies that are not hidden, and idle.

It is one pass over the operations, which SQLite sorts, so memory stays flat however long the recording is.
"""

import collections
import itertools
from typing import Any, Dict, Iterable, List, Mapping, Sequence, Tuple

from ..breakdown import Part, Parts
from .export import FOREVER
from .gpu_operations import COMMUNICATION, COMPUTE, LEVELS, OTHER_COPY, PAGEABLE_COPY
from .idle_time import SHORT_GAP, IdleTime


class TimeSplit:
    """Knows the time from the recording's start to each of ``moments``, by level and by cause of idling."""

    def __init__(self, idle: IdleTime, steady: Tuple[int, int], moments: Iterable[int]) -> None:
        self.idle, self._steady = idle, steady
        self._moments = sorted({*moments, *steady, FOREVER})
        self._busy_until: Dict[int, Sequence[int]] = {}  # in work of each level or a lower one
        self._idle_until: Dict[int, Dict[Part, int]] = {}
        self.times: Dict[int, int] = collections.defaultdict(int)  # by name, in the steady part
        self.counts: Dict[int, int] = collections.defaultdict(int)

    def measure(self, operations: Iterable[Tuple[Any, ...]], levels: Mapping[int, int]) -> None:
        (first, last), times, counts, add_gap = self._steady, self.times, self.counts, self.idle.add
        moments = iter(self._moments)
        moment = next(moments)
        # For each level: how long it or a lower one was busy, and until when. `alone` is of all levels.
        busy, ends, alone, reached = [0] * len(LEVELS), [-FOREVER] * len(LEVELS), 0, -FOREVER
        for start, end, name in _with_an_end(operations):
            if start > reached or start >= moment:
                idle_from, is_short = reached, start - reached < SHORT_GAP
                if not is_short and first < start and reached < last:
                    self.idle.count(min(start, last) - max(reached, first))
                while start >= moment:
                    if idle_from < moment and first < moment <= last:
                        add_gap(idle_from, moment, is_short)
                    idle_from = max(idle_from, moment)
                    self._note(moment, [b + alone - max(0, e - moment) for b, e in zip(busy, ends)])
                    moment = next(moments, 2 * FOREVER)
                if idle_from < start and first <= start < last:
                    add_gap(idle_from, start, is_short)
            if first <= start < last:
                times[name] += end - start
                counts[name] += 1
            level = levels.get(name, COMPUTE)
            if level == COMPUTE and start >= reached:
                alone += end - start
                ends[0] = ends[1] = ends[2] = ends[3] = reached = end
                continue
            for at in LEVELS[level:]:
                if end > ends[at]:
                    busy[at] += end - max(start, ends[at])
                    ends[at] = end
            reached = ends[-1]

    def _note(self, moment: int, busy: Sequence[int]) -> None:
        self._busy_until[moment], self._idle_until[moment] = busy, dict(self.idle.parts)

    def _between(self, start: int, end: int) -> List[int]:
        return [later - earlier for earlier, later in zip(self._busy_until[start], self._busy_until[end])]

    def busy(self, start: int, end: int) -> int:
        return self._between(start, end)[-1]

    def busy_in_all(self) -> int:
        return self._busy_until[FOREVER][-1]

    def pageable(self) -> int:
        busy = self._between(*self._steady)
        return busy[PAGEABLE_COPY] - busy[COMMUNICATION]

    def parts(self, start: int, end: int, steps: int = 1) -> Parts:
        """Return the seconds of each part between two of the moments, for one of so many steps."""
        busy, before = self._between(start, end), self._idle_until[start]
        found: Dict[Part, int] = {
            "compute": busy[COMPUTE],
            "communication": busy[COMMUNICATION] - busy[COMPUTE],
            "copies": busy[OTHER_COPY] - busy[COMMUNICATION],
        }
        found.update((part, time - before.get(part, 0)) for part, time in self._idle_until[end].items())
        return {part: round(time / steps) / 1e9 for part, time in found.items() if time}


def _with_an_end(operations: Iterable[Tuple[Any, ...]]) -> Iterable[Tuple[Any, ...]]:
    """Add an empty operation after all others, which closes the last gap."""
    return itertools.chain(operations, [(FOREVER, FOREVER, None)])
