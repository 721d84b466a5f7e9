"""One capture from start to end: record a user's command under nsys or ncu, then measure its reports.

The command runs on to its own end after the recording. Call this as the user who owns the command.
"""

import contextlib
import math
import os
import signal
import time
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, cast

from .._common import commands, unattended_shell
from .._common.errors import Failure
from .job import Job, has_ranges, window_end
from .measure import report
from .record import recordings, work_folder
from .record.logs import Log, tail
from .record.preparation import Caller, Prepared, prepare
from .record.supervision import Supervisor, handling_signals
from .record.window import Window
from .record.work_folder import RankState
from .results import RAW_SUFFIX, SUMMED, CaptureResult, Rank


class Console:
    """A user who waits at the command line. The program has their descriptors, and may queue without end."""

    terminal: Optional[str] = None  # the path of one that can become the program's controlling terminal
    ignored_signals: Sequence[int] = ()

    def tell(self, words: str) -> None:
        raise NotImplementedError

    def before_start(self, supervisor: Supervisor) -> None:
        """Called when every check has passed. The program starts when this returns."""

    def after_start(self, slurm_job: Optional[str]) -> None:
        """Called once a program that runs on demand has started."""

    def each_turn(self) -> None:
        """Called several times a second while the program runs."""

    def answer(self, measured: CaptureResult, program_has_ended: bool) -> None:
        """Called at the program's end, and before if it runs on after the recording."""


class Snapshot(NamedTuple):
    """A request to record one window of a job that runs on demand."""

    duration: int
    keep: recordings.Keep
    is_cut_short: Callable[[], bool]
    answer: Callable[[CaptureResult], None]


def run(job: Job, caller: Caller, keep: recordings.Keep, console: Optional[Console] = None) -> CaptureResult:
    """Capture the job, and give each report to ``keep``. Failure means that the program was not started."""
    with _started(job, caller, console) as running:
        supervisor, collector = running.supervisor, _Collector(running, keep)
        each_turn = console.each_turn if console else running.log.trim if running.log else _do_nothing
        states = supervisor.record(math.inf if console else caller.timeout, each_turn)
        if job.then_end:
            supervisor.end_program()
        so_far = collector.measured(states)
        if (
            console
            and supervisor.status is None
            and any(one.is_running for one in running.ready.work.ranks())
        ):
            console.answer(so_far, False)
        in_all = collector.measured(supervisor.finish(each_turn) or states)
        if console:
            console.answer(in_all, True)
        return in_all


def serve(job: Job, caller: Caller, console: Console, asked: Callable[[], Optional[Snapshot]]) -> int:
    """Run the job with nothing recorded but the snapshots that are ``asked`` for. Return its status.

    The status is below zero for a signal. Failure means that the program was not started.
    """
    with _started(job, caller, console) as running:
        snapshots = _Snapshots(running, console, asked)
        states = running.supervisor.finish(snapshots.each_turn)
        snapshots.each_turn()
        if not running.supervisor.has_begun:
            output = commands.excerpt("".join(tail(f"{state.stem}.log") for state in states))
            console.tell(
                f"No program was started under nsys. {running.ready.secrets.hidden_in(output)}".strip()
            )
        return running.supervisor.status or 0


class _Running(NamedTuple):
    job: Job
    caller: Caller
    ready: Prepared
    supervisor: Supervisor
    log: Optional[Log]


@contextlib.contextmanager
def _started(job: Job, caller: Caller, console: Optional[Console]) -> Iterator[_Running]:
    with contextlib.ExitStack() as stack:
        try:
            ready = stack.enter_context(prepare(job, caller, console.terminal if console else None))
            log = None if console else stack.enter_context(Log())
            tell = console.tell if console else _do_nothing
            supervisor = Supervisor(job, ready.work, is_direct=ready.is_direct, tell=tell)
            if console:
                console.before_start(supervisor)
            stack.enter_context(handling_signals(supervisor.on_signal))
            tell(_announcement(job))
            supervisor.start(ready.argv, cwd=ready.place.folder, **_inheritance(ready, console, log))
        except OSError as error:
            raise Failure(str(error)) from error
        yield _Running(job, caller, ready, supervisor, log)


class _Snapshots:
    """Takes the snapshots of one job, one after the other. No failure in one may reach the job."""

    def __init__(self, running: _Running, console: Console, asked: Callable[[], Optional[Snapshot]]) -> None:
        self._running, self._console, self._asked = running, console, asked
        self._count, self._has_begun = 0, False
        self._snapshot: Optional[Snapshot] = None
        self._window: Optional[Window] = None

    def each_turn(self) -> None:
        if not self._running.supervisor.has_begun:
            return
        if not self._has_begun:
            self._has_begun = True
            self._console.after_start(self._running.ready.work.slurm_job())
        snapshot = self._snapshot = self._snapshot or self._asked()
        try:
            result = self._advance(snapshot) if snapshot else None
        except (Failure, OSError) as error:
            result = {"error": str(error)}
        if snapshot and result:
            self._snapshot = self._window = None
            snapshot.answer(result)

    def _advance(self, snapshot: Snapshot) -> Optional[CaptureResult]:
        running = self._running
        if not self._window:
            self._count += 1
            self._window = Window(running.ready, self._count, snapshot.duration)
        window = self._window
        states = window.poll(running.supervisor, is_cut_short=snapshot.is_cut_short())
        if states is None:
            return None
        measured = _Collector(running, snapshot.keep).measured(states)
        window.remove()
        return {**measured, **window.outcome(states)}


class _Collector:
    """Saves and measures each rank's recording once, and adds up the counts of all ranks."""

    def __init__(self, running: _Running, keep: recordings.Keep) -> None:
        self._job, self._caller, self._ready, self._supervisor, self._log = running
        self._saver = recordings.Saver(
            self._ready,
            keep=keep,
            folders=[self._ready.temporary, "/tmp", "/var/tmp", self._caller.account.pw_dir],
            is_given_up=lambda: self._supervisor.late_signals > 1,
        )
        self._ranks: List[Rank] = []
        self._counts: Dict[str, Any] = {}
        self._problems: List[str] = []

    def measured(self, states: Sequence[RankState]) -> CaptureResult:
        found, secrets = self._collect(states), self._ready.secrets
        output = "".join([*(tail(f"{state.stem}.log") for state in states), *self._problems])
        return {
            **found,
            **_circumstances(self._ready, found, self._supervisor, states),
            **_ending(self._job, self._supervisor, found),
            "chosen_ranks": work_folder.chosen(self._job, states),
            "user": self._caller.account.pw_name,
            "ran_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "command": secrets.shown_command,
            "output": secrets.hidden_in(self._log.tail()) if self._log else "",
            "profiler_output": secrets.hidden_in(output),
        }

    def _collect(self, states: Sequence[RankState]) -> CaptureResult:
        known, expected = {rank["number"] for rank in self._ranks}, work_folder.expected(states)
        with contextlib.ExitStack() as folders:
            # All are saved first, so that nobody who tires of waiting for the summary loses a report.
            saved = [
                (rank, self._saver.save(rank, expected, path, folders) if path else None)
                for state in states
                if state.number not in known
                for rank, path in recordings.files_of(state)
            ]
            for rank, path in saved:
                self._ranks.append(rank)
                if path and not path.endswith(RAW_SUFFIX):
                    self._measure(rank, path)
        suffix = next((rank["suffix"] for rank in self._ranks if rank["suffix"]), None)
        of_ranks = {"suffix": suffix, "ranks": self._ranks, "expected_ranks": expected}
        return cast(CaptureResult, {**self._counts, **self._saver.failures, **of_ranks})

    def _measure(self, rank: Rank, path: str) -> None:
        ready, is_ncu = self._ready, self._job.tool == "ncu"
        environment = {**ready.place.environment, "TMPDIR": os.path.dirname(path)}

        def is_abandoned() -> bool:
            return self._supervisor.late_signals > 0

        def profiler(*arguments: str) -> str:
            argv = [ready.profiler.command if is_ncu else ready.profiler.binary, *arguments]
            output = commands.run(argv, ready.timeout, environment, "/", is_stuck=is_abandoned)
            if output.status != 0:
                self._problems.append(f"{self._job.tool} {arguments[0]}: {output.problem}\n")
            return output.stdout

        measure = report.of_ncu if is_ncu else report.of_nsys
        try:
            breakdown, counts = ({}, {}) if is_abandoned() else measure(path, profiler)
        except Exception as error:  # such as a full disk under sqlite; the program may still be running
            breakdown, counts = {}, {}
            self._problems.append(f"{error}\n")
        if is_abandoned():
            self._saver.failures["unfinished"].append("The summary was interrupted.")
            return
        rank["digest"] = breakdown
        for name, value in counts.items():  # what cannot be summed comes from the first rank that has it
            before = self._counts.get(name)
            self._counts[name] = before + value if before and name in SUMMED else before or value


def _do_nothing(*_words: str) -> None:
    pass


def _announcement(job: Job) -> str:
    if job.on_demand:
        return "Nothing is recorded until you run `gpulab-profiling snapshot` in another terminal."
    if job.tool == "ncu":
        window = "ncu profiles the program's first kernels"
        return (
            f"{window}, and ends it after {job.duration} s."
            if job.then_end and job.duration
            else f"{window}."
        )
    window = f"for up to {job.duration} s" if job.duration else "until the program ends"
    window = "the ranges that the program marks" if has_ranges(job) else window
    after = f", after a delay of {job.delay} s" if job.delay else ""
    then = "The program is then ended." if job.then_end else "The program runs on to its own end."
    return f"nsys records {window}{after}. {then if job.duration else ''}".strip()


def _inheritance(ready: Prepared, console: Optional[Console], log: Optional[Log]) -> Dict[str, Any]:
    """Return the options of Popen that give the command what it would have had without the capture."""

    def enter() -> None:
        unattended_shell.entering(ready.session.limits, ready.session.umask)()
        for number in console.ignored_signals if console else ():
            signal.signal(number, signal.SIG_IGN)
        if console and console.terminal and not ready.is_direct:  # for a launcher that asks for a password
            os.close(os.open(console.terminal, os.O_RDWR))

    streams: Dict[str, Any] = {"stdout": log.file, "stderr": log.file} if log else {"close_fds": False}
    return {"env": ready.place.environment, "preexec_fn": enter, **streams}


def _circumstances(
    ready: Prepared, found: CaptureResult, supervisor: Supervisor, states: Sequence[RankState]
) -> CaptureResult:
    is_full = supervisor.ran_out_of_room or any(os.path.exists(f"{state.stem}.full") for state in states)
    client = found.get("client")
    return {
        "program": ready.profiler.binary,
        "version": ready.profiler.version,
        "importer": ready.profiler.importer,
        "container": ready.engine,
        "launch_limit": ready.launch_limit,
        "client": None if client == os.path.basename(ready.program) else client,  # a script of that name
        "full_folder": ready.temporary if is_full else None,
        "work_deleted": not os.path.exists(os.path.join(ready.work.path, "orders")),
    }


def _ending(job: Job, supervisor: Supervisor, found: CaptureResult) -> CaptureResult:
    # Children that outlive the program can fill the window too.
    longest = max((one["digest"].get("seconds", 0) for one in found["ranks"]), default=0)
    status = supervisor.status
    return {
        "status": 128 - status if status and status < 0 else status,
        "signal": -status if status and status < 0 else None,
        "began": supervisor.has_begun,
        "window_closed": supervisor.window_closed or bool(window_end(job) and longest >= job.duration),
        "cut_off": supervisor.was_ended and not supervisor.was_interrupted,
        "interrupted": supervisor.was_interrupted and bool(status),
        "timed_out": bool(supervisor.given_up),
    }
