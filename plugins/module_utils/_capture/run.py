"""Run a user's command under nsys or ncu to its own end, and hand over its reports. Runs as that user."""

import contextlib
import math
import os
import re
import shlex
import signal
import tempfile
from typing import Any, BinaryIO, Callable, Dict, Iterator, NamedTuple, Optional, Sequence, Tuple

from .._errors import Failure
from .._host import shells, temporary, terminal
from .._proofs import litter, on_gpu
from .._proofs.request import Request
from .._types.captures import Captured, Rank
from . import containers, launchers, profilers, qdstrm, rank, reports, room
from .job import Job, has_ranges, window_end
from .launchers import Launch, Place
from .output import Log, tail
from .secrets import Secrets
from .supervision import Supervisor, handling_signals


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
    session, place = _entered(job, request)
    launch = launchers.split(job.command, place)
    if request.prefix:
        numbered_by = launch.rank_variables or launchers.ANY_RANK
        launch = Launch([*request.prefix, *launch.launcher], launch.program, numbered_by)
    in_container = containers.is_client(launch.program[0], place)
    is_direct = not launch.launcher and not in_container
    users_temporary = os.path.join(place.folder, place.environment.get("TMPDIR") or "/tmp")
    parent = _shared_folder(place) if launch.launcher else users_temporary
    room.require(users_temporary, room.RECORDING_MIB, "set TMPDIR to a folder that has room")
    room.require(parent, room.RECORDING_MIB, "the ranks hand over their recordings there")
    with _work_folder(parent) as work, contextlib.ExitStack() as stack:
        own = {**place.environment, "TMPDIR": os.path.dirname(work.path)}
        profiler = profilers.find(job, os.path.abspath(request.command(job.tool, session)), own)
        ours = profilers.defaults(job, profiler.command, own)
        profilers.check_options(job, profiler.command, ours, own)
        if job.tool == "nsys":
            qdstrm.lz4()
        elif in_container:
            raise Failure("only nsys can be brought into a container")
        else:  # ncu's lock would keep the next user out
            stack.callback(litter.Litter(users_temporary).remove)
        if in_container:
            launch = containers.entered(launch, place, os.path.dirname(profiler.binary), work.path)
        shell = rank.IMAGES_SHELL if in_container else rank.HOSTS_SHELL
        script = work.write_scripts(
            job,
            profiler._replace(command=profiler.binary) if in_container else profiler,
            [*profilers.as_words(ours), *job.options],
            rank_variables=launch.rank_variables,
            shell=shell,
            terminal=person.terminal if person and is_direct else None,
        )
        obstacle = on_gpu.prefix_obstacle(request, place.environment, place.folder)
        if obstacle:
            raise Failure(obstacle)

        secrets = Secrets([*job.command], place, request.account.pw_name)
        log = None if person else stack.enter_context(Log())
        supervisor = Supervisor(job, work, is_direct=is_direct, tell=person.tell if person else _to_nobody)
        folders = [users_temporary, *temporary.PLACES[:2], request.account.pw_dir]
        reader = reports.Reader(
            reports.Reading(
                *(job.tool, profiler, place.environment, request.timeout, secrets, work.canaries, folders),
                keep=keep,
                impatience=lambda: supervisor.late_signals,
            )
        )

        def measured(states: Sequence[rank.RankState]) -> Captured:
            found = reader.read(states, rank.expected(states))
            if found.get("client") == os.path.basename(launch.program[0]):  # a script that has such a name
                found["client"] = None
            said = "".join([*(tail(f"{state.stem}.log") for state in states), *reader.problems])
            is_full = supervisor.ran_out_of_room or any(os.path.exists(f"{s.stem}.full") for s in states)
            return {
                "program": profiler.binary,
                "version": profiler.version,
                "importer": profiler.importer,
                "command": secrets.shown_command,
                "container": os.path.basename(job.command[0]) if in_container else None,
                "output": secrets.hidden_in(log.tail()) if log else "",
                "profiler_output": secrets.hidden_in(said),
                "launch_limit": profilers.NCU_LAUNCHES if "--launch-count" in ours else None,
                "full_folder": users_temporary if is_full else None,
                "work_deleted": not os.path.exists(script),
                **found,
                **_ending(job, supervisor, found),
            }

        each_turn = log.trim if log else _to_nobody
        with handling_signals(supervisor.on_signal):
            if person:
                person.tell(_announcement(job))
            argv = [*launch.launcher, *([] if in_container else shell), script, *launch.program]
            supervisor.start(argv, cwd=place.folder, **_inheritance(session, person, log, is_direct))
            states = supervisor.record(math.inf if person else request.timeout, each_turn)
            if job.then_end:
                supervisor.end_program()
            so_far = measured(states)
            if person and supervisor.status is None and any(state.is_running for state in work.ranks()):
                person.answer(so_far, False)
            in_all = measured(supervisor.finish(each_turn) or states)
            if person:
                person.answer(in_all, True)
            return in_all


def _to_nobody(*_words: str) -> None:
    pass


def _entered(job: Job, request: Request) -> Tuple[shells.Session, Place]:
    folder = os.path.join(request.account.pw_dir, re.sub(r"^~/?", "", job.folder or ""))
    if not os.path.isdir(folder) or not os.access(folder, os.X_OK):
        raise Failure(f"{folder} is not a folder that this user can enter")
    setup = request.shell_setup and f"cd {shlex.quote(folder)} && {request.shell_setup}"
    session = request._replace(shell_setup=setup).in_session()
    environment = {**session.environment, **job.environment}
    if os.path.realpath(environment.get("PWD", "/")) != os.path.realpath(folder):
        environment["PWD"] = folder
    return session._replace(environment=environment), Place(folder, environment)


def _shared_folder(place: Place) -> str:
    """One that other nodes see: the program's own, or better a place on its disk that it does not look at."""
    home = place.environment.get("HOME", place.folder)
    for folder in (os.path.join(home, ".cache"), home):
        if os.access(folder, os.W_OK) and (
            os.stat(folder).st_dev == os.stat(place.folder).st_dev or not os.access(place.folder, os.W_OK)
        ):
            return folder
    return place.folder


@contextlib.contextmanager
def _work_folder(parent: str) -> Iterator[rank.Work]:
    """Private, yet open to a container that mounts it."""
    private = tempfile.mkdtemp(prefix=".gpulab-profiling-", dir=parent)
    try:
        path = os.path.join(private, "work")
        os.mkdir(path)
        os.chmod(path, 0o777)
        yield rank.Work(path)
    finally:
        litter.remove_all([private])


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


def _inheritance(
    session: shells.Session, person: Optional[Person], log: Optional[Log], is_direct: bool
) -> Dict[str, Any]:
    """The options of Popen that give the command what it would have had without the capture."""

    def enter() -> None:
        terminal.entering(session.limits, session.umask)()
        for number in person.ignored_signals if person else ():
            signal.signal(number, signal.SIG_IGN)
        if person and person.terminal and not is_direct:  # for a launcher that asks for a password
            os.close(os.open(person.terminal, os.O_RDWR))

    streams: Dict[str, Any] = {"stdout": log.file, "stderr": log.file} if log else {"close_fds": False}
    return {"env": session.environment, "preexec_fn": enter, **streams}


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
        "interrupted": supervisor.was_interrupted,
        "timed_out": bool(supervisor.given_up),
    }
