"""Do all that comes before a captured program starts: the checks, and the command line that runs it."""

import contextlib
import os
import pwd
import re
import tempfile
from typing import Callable, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ..._common import leftover_files, scheduler, shells
from ..._common.errors import Failure
from .. import ranks
from ..job import Job
from . import containers, disk_space, launchers, profilers, qdstrm, rank_scripts, work_folder
from .command_context import CommandContext
from .launchers import Launch
from .secrets import Secrets


class Caller(NamedTuple):
    """The user who captures. This process runs as them."""

    account: pwd.struct_passwd
    # Gives their environment and limits for a program that starts in this folder.
    session_in: Callable[[str], shells.Session]
    timeout: int  # seconds, for a job to leave its queue and for each step of reading a report
    profiler: Optional[str] = None  # its path, if not the one on their PATH
    prefix: Sequence[str] = ()  # a scheduler's command to run everything through
    library_path: Sequence[str] = ()  # of the module or conda environment that the profiler is from


class Prepared(NamedTuple):
    argv: List[str]
    program: str  # behind the launchers
    session: shells.Session
    place: CommandContext
    temporary: str  # the user's folder for temporary files
    work: work_folder.WorkFolder
    profiler: profilers.Profiler
    launch_limit: Optional[int]  # ncu's, where the user gave none
    engine: Optional[str]  # of the container
    secrets: Secrets
    timeout: int
    is_direct: bool  # no launcher or engine stands before the one rank


@contextlib.contextmanager
def prepare(job: Job, caller: Caller, terminal: Optional[str]) -> Iterator[Prepared]:
    """Yield what is needed to start the command, and remove the capture's temporary files afterwards.

    Raises Failure for whatever would keep the program from running, or lose its recording.
    """
    session, place = _enter_folder(job, caller)
    launch = _launch(job, caller, place)
    engine = containers.engine_of(launch, place)
    if engine and job.tool != "nsys":
        raise Failure("only nsys can be brought into a container")
    is_direct = not launch.launcher and not engine
    temporary = os.path.join(place.folder, place.environment.get("TMPDIR") or "/tmp")
    parent = _shared_folder(place) if launch.rank_variables else temporary
    disk_space.require(temporary, disk_space.RECORDING_MIB, "set TMPDIR to a folder that has room")
    if launch.rank_variables:
        disk_space.require(parent, disk_space.RECORDING_MIB, "the ranks hand over their recordings there")
    with _work_folder(parent) as work, contextlib.ExitStack() as afterwards:
        own = {**place.environment, "TMPDIR": os.path.dirname(work.path)}
        path = os.path.abspath(session.require(job.tool, caller.profiler))
        profiler = profilers.find(job, path, own, caller.library_path)
        ours = profilers.defaults(job, profiler.command, own)
        profilers.check_options(job, profiler.command, ours, own)
        if job.tool == "nsys":
            qdstrm.lz4()
        else:  # ncu's lock would keep the next user out
            afterwards.callback(leftover_files.Leftovers(temporary).remove)
        shell: Sequence[str] = rank_scripts.BASH
        if engine:
            launch, shell = containers.enter(
                engine, launch, place, os.path.dirname(profiler.binary), work.path
            )
        script = work.write_scripts(
            job,
            profiler._replace(command=profiler.binary) if engine else profiler,
            [*profilers.as_words(ours), *job.options],
            rank_variables=launch.rank_variables,
            shell=shell,
            terminal=terminal if is_direct else None,
        )
        obstacle = scheduler.obstacle(caller.prefix, caller.timeout, place.environment, place.folder)
        if obstacle:
            raise Failure(obstacle)
        yield Prepared(
            argv=[
                *launch.launcher,
                *(shell if engine in (None, containers.PYXIS) else []),
                script,
                *launch.program,
            ],
            program=launch.program[0],
            session=session,
            place=place,
            temporary=temporary,
            work=work,
            profiler=profiler,
            launch_limit=profilers.NCU_LAUNCHES if "--launch-count" in ours else None,
            engine=engine,
            secrets=Secrets(job.command, place, caller.account.pw_name),
            timeout=caller.timeout,
            is_direct=is_direct,
        )


def _launch(job: Job, caller: Caller, place: CommandContext) -> Launch:
    is_listed = job.ranks not in (ranks.SAMPLE, ranks.ALL)
    launch = launchers.split(job.command, place, by_rank=is_listed)
    if is_listed and not launch.rank_variables:
        raise Failure(
            "--ranks needs srun or mpirun in the command, or else the capture behind the launcher, as in: "
            f"torchrun --no-python gpulab-profiling capture --ranks {job.ranks} -- python train.py"
        )
    if caller.prefix:
        numbered_by = launch.rank_variables or launchers.ANY_RANK
        launch = Launch([*caller.prefix, *launch.launcher], launch.program, numbered_by)
    if "srun" in map(os.path.basename, launch.launcher):  # or the job is named bash
        place.environment.setdefault("SLURM_JOB_NAME", os.path.basename(launch.program[0]))
    return launch


def _enter_folder(job: Job, caller: Caller) -> Tuple[shells.Session, CommandContext]:
    folder = os.path.join(caller.account.pw_dir, re.sub(r"^~/?", "", job.folder or ""))
    if not os.path.isdir(folder) or not os.access(folder, os.X_OK):
        raise Failure(f"{folder} is not a folder that this user can enter")
    session = caller.session_in(folder)
    environment = {**session.environment, **job.environment}
    if os.path.realpath(environment.get("PWD", "/")) != os.path.realpath(folder):
        environment["PWD"] = folder
    return session._replace(environment=environment), CommandContext(folder, environment)


def _shared_folder(place: CommandContext) -> str:
    """Choose a folder that other nodes see: the program's own, or better another on the same disk."""
    home = place.environment.get("HOME", place.folder)
    for folder in (os.path.join(home, ".cache"), home):
        if os.access(folder, os.W_OK) and (
            os.stat(folder).st_dev == os.stat(place.folder).st_dev or not os.access(place.folder, os.W_OK)
        ):
            return folder
    return place.folder


@contextlib.contextmanager
def _work_folder(parent: str) -> Iterator[work_folder.WorkFolder]:
    """Make a folder that is closed to other users, yet open to a container that mounts it."""
    private = tempfile.mkdtemp(prefix=".gpulab-profiling-", dir=parent)
    try:
        path = os.path.join(private, "work")
        os.mkdir(path)
        os.chmod(path, 0o777)
        yield work_folder.WorkFolder(path)
    finally:
        leftover_files.remove_all([private])
