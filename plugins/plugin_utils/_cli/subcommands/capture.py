"""gpulab-profiling capture: profile a program in the caller's shell and folder, and say what is slow.

All our own words go to standard error, as standard output is the program's.
"""

from __future__ import annotations

import argparse
import contextlib
import errno
import os
import shutil
import signal
import uuid
from typing import NoReturn

from ....module_utils._common import inheritance, nsys_export, shells
from ....module_utils._common.errors import Failure
from ....module_utils._profiler import capture, ranks
from ....module_utils._profiler.job import Job, apply_options, has_ranges
from ....module_utils._profiler.record import launchers
from ....module_utils._profiler.record.command_context import CommandContext
from ....module_utils._profiler.record.preparation import Caller
from ....module_utils._profiler.results import CaptureResult
from ..._profiler.render.capture_files import CaptureFiles
from .. import capture_options, capture_output, foreground, local_host, membership, tool_search, waiting_jobs
from ..capture_output import NO_RESULT, NOT_RUN, Output, tell
from ..copies import Copy
from ..job_folder import Seat
from ..membership import Member

STEP_SECONDS = 3600  # a generous limit for each step of reading a report


def run(options: argparse.Namespace) -> int:
    job, name = _job(options)
    environment, ignored_signals = inheritance.as_given()
    place = CommandContext(os.getcwd(), environment)
    member = membership.of(environment, job.command)
    chosen = ranks.chosen(job.ranks, member.size) if member else [0]
    if not chosen:
        raise Failure(f"--ranks {job.ranks} names none of this job's {member and member.size} ranks")
    if member and member.rank is None:  # a copy that learns its number by joining must join
        chosen = ranks.chosen(ranks.ALL, member.size)
    elif member and member.rank not in chosen:
        _run_untouched(job, place, ignored_signals)
    # No file of ours may get the number of a standard descriptor that is closed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    nsys_export.require_sqlite()
    request = _Request(job._replace(ranks=ranks.ALL) if member else job, name, member, chosen)
    return foreground.run(request.run)


def _job(options: argparse.Namespace) -> tuple[Job, str | None]:
    if not options.program:
        raise Failure("name a program, as in: gpulab-profiling capture -- python train.py")
    names = ("tool", "duration", "delay", "options", "then_end", "ranks", "on_demand")
    fields = {name: getattr(options, name) for name in names}
    job, named_in_options = apply_options(
        Job(command=options.program, folder=os.getcwd(), environment={}, **fields)
    )
    name = named_in_options or options.name
    ranks.chosen(job.ranks, 0)  # which refuses a bad list
    has_window = job.duration != capture_options.DURATION or job.delay or has_ranges(job)
    if job.on_demand and job.tool != "nsys":
        raise Failure("only nsys can record on demand")
    if job.on_demand and (name or has_window or job.then_end):
        raise Failure(
            "with --on-demand, each snapshot has its own window and name; leave out --name, --duration, "
            "--delay, --then-end and --capture-range"
        )
    return job._replace(duration=0) if job.on_demand else job, name


def _run_untouched(job: Job, place: CommandContext, ignored_signals: list[int]) -> NoReturn:
    """Become the program, as if the launcher had started it."""
    path = place.require(job.command[0])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_IGN if number in ignored_signals else signal.SIG_DFL)
    try:
        os.execve(path, list(job.command), place.environment)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    os.execve("/bin/sh", ["sh", path, *job.command[1:]], place.environment)  # a script without #!


class _Alone(capture.Console):
    def __init__(self, output: Output) -> None:
        self._output = output

    def tell(self, words: str) -> None:
        tell(words)

    def answer(self, measured: CaptureResult, program_has_ended: bool) -> None:
        self._output.show(measured, program_has_ended)


class _Request:
    """What the user has asked for. Each way to run it returns the exit status, below zero for a signal."""

    def __init__(self, job: Job, name: str | None, member: Member | None, chosen: list[int]) -> None:
        self._job, self._name, self._member, self._chosen = job, name, member, chosen
        self._terminal: str | None = None

    def run(self, terminal: str | None) -> int:
        self._terminal = terminal
        try:
            if self._job.on_demand:
                return self._on_demand(self._member or Member(uuid.uuid4().hex[:12], 0, 1))
            return self._as_copy(self._member) if self._member else self._alone()
        except launchers.Misplaced as error:
            tell(f"{error}. Nothing was run. Put the capture behind it:")
            capture_output.say([f"  {error.line}"])
            return NOT_RUN
        except (Failure, OSError) as error:
            tell(str(error))
            return NOT_RUN if isinstance(error, Failure) else NO_RESULT

    def _alone(self) -> int:
        capture_output.folder_of(self._name)
        files, caller = capture_output.files_named(self._name, "capture"), self._caller()
        output = Output(self._job, files, capture_output.this_host(self._job))
        measured = capture.run(self._job, caller, output.keep, self._attached(_Alone(output)))
        return (0 if measured["cut_off"] else _status(measured)) or output.status

    def _as_copy(self, member: Member) -> int:
        """The status is never our own, as a launcher kills all ranks when one fails."""
        with contextlib.closing(
            Seat(capture_output.folder_of(self._name) / ".gpulab-profiling-job", member)
        ) as seat:
            files, caller = self._agreed_files(seat), self._caller()
            output = Output(self._job, files, capture_output.this_host(self._job))
            copy = Copy(self._job, seat, output, self._chosen, member.size)
            measured = capture.run(self._job, caller, copy.contributor.keep, self._attached(copy))
        if measured["cut_off"]:  # only the launcher can end the ranks that run untouched
            return -signal.SIGTERM if len(self._chosen) < member.size else 0
        return _status(measured)

    def _agreed_files(self, seat: Seat) -> CaptureFiles:
        """The first copy names the files. Only it can tell that a name is free, as all will use it."""
        if not seat.folder.read("name"):
            own = capture_output.files_named(self._name, "capture")
            seat.folder.write("name", own.stem.name, only_first=True)
        wanted = capture_output.stem_of(self._name, "capture")
        return CaptureFiles.agreed(wanted.with_name(seat.folder.read("name") or wanted.name))

    def _on_demand(self, member: Member) -> int:
        description = waiting_jobs.describe(self._job, os.environ, self._chosen, member.size)
        with contextlib.closing(Seat(waiting_jobs.make_place(), member)) as seat:
            waiter = waiting_jobs.Waiter(seat, description)
            status = capture.serve(self._job, self._caller(), self._attached(waiter), waiter.asked)
            waiter.linger()
        return status

    def _attached(self, console: capture.Console) -> capture.Console:
        console.terminal, console.ignored_signals = self._terminal, inheritance.as_given()[1]
        return console

    def _caller(self) -> Caller:
        account, profiler = local_host.caller(), _profiler(self._job)
        session = shells.session(account, "present")._replace(environment=inheritance.as_given()[0])
        libraries = [*profiler.library_path, *tool_search.conda_libraries(profiler.path)]
        return Caller(account, lambda _folder: session, STEP_SECONDS, profiler.path, library_path=libraries)


def _status(measured: CaptureResult) -> int:
    return -measured["signal"] if measured["signal"] else measured["status"] or 0


def _profiler(job: Job) -> tool_search.Found:
    """Choose the profiler: the one on PATH if that starts, or else the newest that this machine has."""
    found, on_path = tool_search.off_the_path(job.tool), shutil.which(job.tool)
    if found:
        why = f"{on_path} does not start" if on_path else f"{job.tool} is not on PATH"
        tell(f"{why}, so {found.path} is used.")
        return found
    if not on_path:
        raise Failure(
            f"no {job.tool} was found here; `gpulab-profiling doctor --tools {job.tool}` says how to get it"
        )
    return tool_search.Found(on_path, "")
