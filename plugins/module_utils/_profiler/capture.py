"""Run a user's command under nsys or ncu to its own end, and hand over its reports. Runs as that user."""

import contextlib
import math
import os
import signal
from typing import Any, BinaryIO, Callable, Dict, NamedTuple, Optional, Sequence

from .._common import unattended_shell as terminal
from .._provisioner.proofs.request import Request
from .record import recordings, work_folder
from .record.job import Job, has_ranges, window_end
from .record.logs import Log, tail
from .record.preparation import Prepared, prepared
from .record.secrets import Secrets
from .record.supervision import Supervisor, handling_signals
from .results import Captured, Rank


class Person(NamedTuple):
    """Somebody waits at the command line: the program has their descriptors, and may queue without end."""

    tell: Callable[[str], None]
    # Gets what was measured and whether the program has ended: at its end, and before if it runs on.
    answer: Callable[[Captured, bool], None]
    terminal: Optional[str]  # the path of one that can become the program's controlling terminal
    ignored_signals: Sequence[int]


def run(
    job: Job, request: Request, keep: Callable[[Rank, int, BinaryIO], None], person: Optional[Person] = None
) -> Captured:
    """``keep`` takes a rank, how many ranks there are, and its report. Failure means that nothing was run."""
    with contextlib.ExitStack() as stack:
        ready = stack.enter_context(prepared(job, request, person.terminal if person else None))
        log = None if person else stack.enter_context(Log())
        secrets = Secrets(job.command, ready.place, request.account.pw_name)
        supervisor = Supervisor(
            job, ready.work, is_direct=ready.is_direct, tell=person.tell if person else _to_nobody
        )
        reading = recordings.Reading(
            tool=job.tool,
            profiler=ready.profiler,
            environment=ready.place.environment,
            timeout=request.timeout,
            secrets=secrets,
            canaries=ready.work.canaries,
            folders=[ready.temporary, "/tmp", "/var/tmp", request.account.pw_dir],
            keep=keep,
            impatience=lambda: supervisor.late_signals,
        )
        reader, each_turn = recordings.Reader(reading), log.trim if log else _to_nobody

        def measured(states: Sequence[work_folder.RankState]) -> Captured:
            found = reader.read(states, work_folder.expected(states))
            said = "".join([*(tail(f"{state.stem}.log") for state in states), *reader.problems])
            return {
                **found,
                **_circumstances(ready, found, supervisor, states),
                **_ending(job, supervisor, found),
                "command": secrets.shown_command,
                "output": secrets.hidden_in(log.tail()) if log else "",
                "profiler_output": secrets.hidden_in(said),
            }

        stack.enter_context(handling_signals(supervisor.on_signal))
        if person:
            person.tell(_announcement(job))
        supervisor.start(ready.argv, cwd=ready.place.folder, **_inheritance(ready, person, log))
        states = supervisor.record(math.inf if person else request.timeout, each_turn)
        if job.then_end:
            supervisor.end_program()
        so_far = measured(states)
        if person and supervisor.status is None and any(state.is_running for state in ready.work.ranks()):
            person.answer(so_far, False)
        in_all = measured(supervisor.finish(each_turn) or states)
        if person:
            person.answer(in_all, True)
        return in_all


def _to_nobody(*_words: str) -> None:
    pass


def _announcement(job: Job) -> str:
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
    return f"nsys records {window}{after}. {then * bool(job.duration)}".strip()


def _inheritance(ready: Prepared, person: Optional[Person], log: Optional[Log]) -> Dict[str, Any]:
    """The options of Popen that give the command what it would have had without the capture."""

    def enter() -> None:
        terminal.entering(ready.session.limits, ready.session.umask)()
        for number in person.ignored_signals if person else ():
            signal.signal(number, signal.SIG_IGN)
        if person and person.terminal and not ready.is_direct:  # for a launcher that asks for a password
            os.close(os.open(person.terminal, os.O_RDWR))

    streams: Dict[str, Any] = {"stdout": log.file, "stderr": log.file} if log else {"close_fds": False}
    return {"env": ready.place.environment, "preexec_fn": enter, **streams}


def _circumstances(
    ready: Prepared, found: Captured, supervisor: Supervisor, states: Sequence[work_folder.RankState]
) -> Captured:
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


def _ending(job: Job, supervisor: Supervisor, found: Captured) -> Captured:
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
