"""All that comes before a captured program starts: the checks, and the command line that runs it."""

import contextlib
import os
import re
import shlex
import tempfile
from typing import Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ..._common import leftover_files, shells
from ..._common.errors import Failure
from ..._provisioner.proofs import on_gpu
from ..._provisioner.proofs.request import Request
from . import containers, disk_space, launchers, profilers, qdstrm, rank_scripts, work_folder
from .job import Job
from .launchers import Launch, Place


class Prepared(NamedTuple):
    argv: List[str]
    program: str  # behind the launchers
    session: shells.Session
    place: Place
    temporary: str  # the user's folder for temporary files
    work: work_folder.Work
    profiler: profilers.Profiler
    launch_limit: Optional[int]  # ncu's, where the user gave none
    engine: Optional[str]  # of the container
    is_direct: bool  # no launcher or engine stands before the one rank


@contextlib.contextmanager
def prepared(job: Job, request: Request, terminal: Optional[str]) -> Iterator[Prepared]:
    """Raises Failure for whatever would keep the program from running, or lose its recording."""
    session, place = _entered(job, request)
    launch = _launch(job, request, place)
    engine = os.path.basename(launch.program[0]) if containers.is_client(launch.program[0], place) else None
    if engine and job.tool != "nsys":
        raise Failure("only nsys can be brought into a container")
    is_direct = not launch.launcher and not engine
    temporary = os.path.join(place.folder, place.environment.get("TMPDIR") or "/tmp")
    parent = _shared_folder(place) if launch.launcher else temporary
    disk_space.require(temporary, disk_space.RECORDING_MIB, "set TMPDIR to a folder that has room")
    if launch.launcher:
        disk_space.require(parent, disk_space.RECORDING_MIB, "the ranks hand over their recordings there")
    with _work_folder(parent) as work, contextlib.ExitStack() as afterwards:
        own = {**place.environment, "TMPDIR": os.path.dirname(work.path)}
        profiler = profilers.find(job, os.path.abspath(request.command(job.tool, session)), own)
        ours = profilers.defaults(job, profiler.command, own)
        profilers.check_options(job, profiler.command, ours, own)
        if job.tool == "nsys":
            qdstrm.lz4()
        else:  # ncu's lock would keep the next user out
            afterwards.callback(leftover_files.Litter(temporary).remove)
        shell: Sequence[str] = rank_scripts.BASH
        if engine:
            launch, shell = containers.entered(launch, place, os.path.dirname(profiler.binary), work.path)
        script = work.write_scripts(
            job,
            profiler._replace(command=profiler.binary) if engine else profiler,
            [*profilers.as_words(ours), *job.options],
            rank_variables=launch.rank_variables,
            shell=shell,
            terminal=terminal if is_direct else None,
        )
        obstacle = on_gpu.prefix_obstacle(request, place.environment, place.folder)
        if obstacle:
            raise Failure(obstacle)
        yield Prepared(
            argv=[*launch.launcher, *([] if engine else shell), script, *launch.program],
            program=launch.program[0],
            session=session,
            place=place,
            temporary=temporary,
            work=work,
            profiler=profiler,
            launch_limit=profilers.NCU_LAUNCHES if "--launch-count" in ours else None,
            engine=engine,
            is_direct=is_direct,
        )


def _launch(job: Job, request: Request, place: Place) -> Launch:
    launch = launchers.split(job.command, place)
    if request.prefix:
        numbered_by = launch.rank_variables or launchers.ANY_RANK
        launch = Launch([*request.prefix, *launch.launcher], launch.program, numbered_by)
    if launch.launcher and os.path.basename(launch.launcher[0]) == "srun":  # or the job is named bash
        place.environment.setdefault("SLURM_JOB_NAME", os.path.basename(launch.program[0]))
    return launch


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
def _work_folder(parent: str) -> Iterator[work_folder.Work]:
    """Private, yet open to a container that mounts it."""
    private = tempfile.mkdtemp(prefix=".gpulab-profiling-", dir=parent)
    try:
        path = os.path.join(private, "work")
        os.mkdir(path)
        os.chmod(path, 0o777)
        yield work_folder.Work(path)
    finally:
        leftover_files.remove_all([private])
