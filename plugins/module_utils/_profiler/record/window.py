"""Follow one window of a job that runs on demand, from the order to record until all have handed over."""

import os
import shutil
import time
from typing import List, Optional, Sequence

from ..results import CaptureResult
from . import disk_space
from .preparation import Prepared
from .supervision import Supervisor
from .work_folder import RankState

WRITING_SECONDS = 600  # after which a rank that has not handed over is left out


class Window:
    def __init__(self, ready: Prepared, number: int, seconds: int) -> None:
        """Order the ranks to record. Raises Failure where a recording could fill a disk of the job's."""
        for folder in (ready.temporary, ready.work.path):
            disk_space.require(folder, disk_space.RECORDING_MIB, "make room there, and try again")
        self._ready, self._folder = ready, ready.work.open_window(number, seconds)
        self._deadline = time.monotonic() + seconds + WRITING_SECONDS
        self._was_cut_short = self._ran_out_of_room = False

    def poll(self, supervisor: Supervisor, *, is_cut_short: bool) -> Optional[List[RankState]]:
        """Return the ranks, each with its files for this window, once none is left to wait for."""
        self._was_cut_short |= is_cut_short
        self._ran_out_of_room |= supervisor.is_short_of_room()
        if self._was_cut_short or self._ran_out_of_room:
            os.makedirs(os.path.join(self._folder, "close"), exist_ok=True)
        states, is_awaited = [], False
        for one in self._ready.work.ranks():
            stem = os.path.join(self._folder, str(one.number))
            states.append(one._replace(stem=stem, is_handed_over=os.path.exists(f"{stem}.over")))
            is_gone = one.is_handed_over or one.number in supervisor.given_up
            is_awaited |= not is_gone and not states[-1].is_handed_over
        return None if is_awaited and time.monotonic() < self._deadline else states

    def outcome(self, states: Sequence[RankState]) -> CaptureResult:
        """Say how this window ended, which the job's own course does not tell."""
        is_running = any(one.is_running for one in states)
        return {
            "window_closed": is_running and not self._was_cut_short and not self._ran_out_of_room,
            "interrupted": self._was_cut_short,
            "full_folder": self._ready.temporary if self._ran_out_of_room else None,
            "timed_out": not all(one.is_handed_over for one in states),
        }

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
