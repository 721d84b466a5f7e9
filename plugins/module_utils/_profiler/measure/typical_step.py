"""Draw up the timeline of the step of median length: what each GPU did, and why it idled."""

from typing import Dict, List, Sequence, Tuple

from ..breakdown import Part, Span
from .gpu_operations import Operations
from .idle_time import QUEUED_GAP, SHORT_GAP, IdleTime
from .launching_thread import LaunchingThread
from .steps import Window

PARTS_OF_LEVELS: Sequence[Part] = ("compute", "communication", "copies", "copies")
RESOLUTION = 200  # bars that are thinner than such a part of the step are joined
MAX_NAME = 120


class _Bars:
    def __init__(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self._thinnest = (end - start) / RESOLUTION / 1e9
        self._last: Dict[Tuple[str, Part], Span] = {}
        self.spans: List[Span] = []

    def add(self, row: str, part: Part, name: str, start: int, end: int) -> None:
        first, last = ((min(max(time, self._start), self._end) - self._start) / 1e9 for time in (start, end))
        before = self._last.get((row, part))
        is_joined = before and (
            last - before["start"] < self._thinnest or (name == before["name"] and first <= before["end"])
        )
        if before and is_joined:
            before["end"] = max(before["end"], last)
            before["name"] = name if name == before["name"] else "several short ones"
        else:
            self._last[row, part] = {"row": row, "part": part, "name": name, "start": first, "end": last}
            self.spans.append(self._last[row, part])


def spans(
    operations: Operations, process: int, devices: Sequence[int], thread: LaunchingThread, window: Window
) -> List[Span]:
    """Without steps, it is the timeline of the whole steady part."""
    start, end = window.typical()
    bars, idle, reached = _Bars(start, end), IdleTime(thread), start

    def add_gap(until: int) -> None:
        if until - reached > QUEUED_GAP:
            for first, last, part in idle.pieces(reached, until, until - reached < SHORT_GAP):
                bars.add("idle", part, "", first, last)

    for first, last, name, device in operations.rows(process, None, (start, end), ", deviceId"):
        add_gap(first)
        reached, part = max(reached, last), PARTS_OF_LEVELS[operations.levels[name]]
        row = f"GPU {device} {part}" if len(devices) > 1 else part
        bars.add(row, part, operations.text(name)[:MAX_NAME], first, last)
    add_gap(end)
    return bars.spans
