"""Make one capture of the copies that a launcher has started, as in ``srun gpulab-profiling capture``.

They start their programs together, so their windows cover the same time. Each records its own rank and
leaves its share in the job's folder. The first to see all shares gives the answer. A copy that never comes or
falls silent is named in it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from ...module_utils._common.errors import required
from ...module_utils._profiler.capture import Console
from ...module_utils._profiler.job import Job
from ...module_utils._profiler.record.supervision import Supervisor
from ...module_utils._profiler.results import CaptureResult
from . import capture_output, shares
from .capture_output import Output
from .job_folder import Seat

JOINING_SECONDS = 15  # for a copy that may be on a node without this folder
CHECKING_SECONDS = 180  # for one that is there, and still checks its profiler
FAILED_SECONDS = 120  # for which a rank's failure is kept from its launcher
LOOKING_SECONDS = 1


class Copy(Console):
    def __init__(self, job: Job, seat: Seat, output: Output, chosen: Sequence[int], size: int) -> None:
        self._job, self._seat, self._output, self._chosen, self._size = job, seat, output, chosen, size
        self._folder, self._since, self._looked = seat.folder, time.monotonic(), 0.0
        self.contributor = shares.Contributor(output.files, seat.rank, size)
        self._supervisor: Supervisor | None = None
        self._own: shares.Share | None = None
        self._is_answering = False

    def tell(self, words: str) -> None:
        """One copy speaks for all."""
        if self._seat.rank == min(self._folder.numbers("member"), default=self._seat.rank):
            capture_output.tell(words)

    def before_start(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._folder.write(f"ready.{self._seat.rank}", True)
        while True:
            waited, ready = time.monotonic() - self._since, self._folder.numbers("ready")
            absent = set(self._chosen) - self._folder.numbers("joined") if waited < JOINING_SECONDS else set()
            if (
                self._folder.read("started")
                or waited > CHECKING_SECONDS
                or not absent | self._folder.living() - ready
            ):
                self._folder.write("started", True)
                return
            time.sleep(0.05)

    def each_turn(self) -> None:
        if time.monotonic() - self._looked < LOOKING_SECONDS:
            return
        self._looked = time.monotonic()
        # A launcher kills every rank once it learns that one has failed, so the others must save first.
        required(self._supervisor).must_close |= bool(self._folder.numbers("failed"))
        if self._own and not self._is_answering and self._claim_answer():
            self._show(is_over=False)

    def answer(self, measured: CaptureResult, program_has_ended: bool) -> None:
        self._own = self.contributor.share(measured)
        self._folder.write(f"share.{self._seat.rank}", self._own)
        if not program_has_ended:
            return
        has_failed = bool(measured["status"]) and not measured["cut_off"]
        if has_failed:
            self._folder.write(f"failed.{self._seat.rank}", True)
        # ncu reports only at its program's end, which may wait for this very rank.
        patience = (FAILED_SECONDS if self._job.tool == "nsys" else 0) if has_failed else float("inf")
        deadline, supervisor = time.monotonic() + patience, required(self._supervisor)
        self._wait(lambda: time.monotonic() > deadline or supervisor.late_signals > 0)
        if self._is_answering:
            self._show(is_over=True)

    def _wait(self, is_impatient: Callable[[], bool]) -> None:
        """Wait until this copy is to give the answer, or another has given it."""
        while not self._is_answering and not self._claim_answer() and not is_impatient():
            answering = self._folder.read("answered")
            if answering and (self._folder.read("shown") or answering["rank"] not in self._folder.living()):
                return
            time.sleep(0.2)

    def _claim_answer(self) -> bool:
        if not self._folder.living() - self._folder.numbers("share") - {self._seat.rank}:
            is_first = self._folder.write("answered", {"rank": self._seat.rank}, only_first=True)
            # Where the folder is full or gone, each copy answers for itself.
            self._is_answering = is_first or not self._folder.read("answered")
        return self._is_answering

    def _show(self, *, is_over: bool) -> None:
        by_rank = {rank: self._folder.read(f"share.{rank}") for rank in self._folder.numbers("share")}
        by_rank[self._seat.rank] = self._own
        known = [share for _rank, share in sorted(by_rank.items()) if share]
        self._output.show(shares.joined(known, self._output.files, self._chosen, self._size), is_over)
        self._folder.write("shown", True)
