"""Notice that nsys has hung during a test, so that nobody waits out the whole time limit.

Each watch is called about once a second while nsys runs, and returns True to give it up.
"""

import os
import time
from typing import Dict, Optional

from ..._common import temp_folders
from ..._common.nsys import REPORT_SUFFIXES
from .scratch import Scratch

IDLE_SECONDS = 10
MAX_IDLE_TICKS = 5  # hundredths of a second, which waiting in a loop takes


class StartWatch:
    """Detects a hang at the start: nsys waits for ever for an empty session file, or a refused thread."""

    def __init__(self, scratch: Scratch, environment: Dict[str, str]) -> None:
        self._scratch, self._since, self._ticks = scratch, time.monotonic(), 0
        self._has_stuck_file = bool(temp_folders.stuck_files(environment.get("TMPDIR") or "/tmp"))

    def __call__(self) -> bool:
        stats = self._scratch.stats()
        ticks = sum(int(stat[12]) + int(stat[13]) for stat in stats)  # utime and stime
        is_busy = ticks - self._ticks > MAX_IDLE_TICKS or any(stat[1] == "D" for stat in stats)
        is_alone = {stat[0] for stat in stats} == {"nsys"}
        if self._scratch.workload_has_ended() or not is_alone or (is_busy and not self._has_stuck_file):
            self._since, self._ticks = time.monotonic(), ticks
        return time.monotonic() - self._since > IDLE_SECONDS


class StallWatch:
    """Detects a hang between the workload's end and the import, as nsys 2022.4 has on a busy machine."""

    def __init__(self, scratch: Scratch, earlier_stalls: int) -> None:
        self._scratch, self._started = scratch, time.monotonic()
        # A slow host gets longer: by how slow it has been so far, and with every try.
        self._patience = 2 + earlier_stalls / 2
        self._limit: Optional[float] = None
        self._importing = self.stalled = False

    def __call__(self) -> bool:
        now, files = time.monotonic(), os.listdir(self._scratch.path)
        if self._importing or not self._scratch.workload_has_ended():
            return False
        self._limit = self._limit or now + self._patience * max(2, now - self._started)
        has_report = any(name.endswith(REPORT_SUFFIXES) for name in files)
        self._importing = has_report or any(stat[0] == "QdstrmImporter" for stat in self._scratch.stats())
        self.stalled = not self._importing and now > self._limit
        return self.stalled
