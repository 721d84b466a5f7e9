"""gpulab-profiling snapshot: record a window of a job that was started with ``capture --on-demand``."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import time

from ....module_utils._common.errors import Failure
from ....module_utils._profiler import ranks
from ....module_utils._profiler.job import Job
from .. import capture_output, shares, waiting_jobs
from ..capture_output import NO_RESULT, Output, tell
from ..job_folder import JobFolder
from ..waiting_jobs import Description, Request


def run(options: argparse.Namespace) -> int:
    if not options.duration:
        raise Failure("a snapshot needs a --duration of at least 1 second")
    folder, description = _choose(options.job)
    capture_output.folder_of(options.name)
    files = capture_output.files_named(options.name, "snapshot")
    sampling = [] if description["has_samples"] else ["--sample=none"]
    job = Job("nsys", description["command"], options.duration, 0, None, {}, sampling, on_demand=True)
    output = Output(job, files, capture_output.this_host(job))
    number = _ask(folder, {"duration": options.duration, "stem": os.path.abspath(files.stem)})
    tell(f"nsys records {options.duration} s of the job. Ctrl-C ends the recording early.")
    received = _receive(folder, number)
    for rank, share in sorted(received.items()):
        if "error" in share["measured"]:
            tell(f"On {share['node']}, {ranks.named([rank])} gave nothing: {share['measured']['error']}")
    good = [share for _rank, share in sorted(received.items()) if "error" not in share["measured"]]
    if not received:
        tell("The job has ended or was killed, so nothing was recorded.")
    if not good:
        return NO_RESULT
    output.show(shares.joined(good, files, description["chosen"], description["size"]), True)
    return output.status


def _choose(wanted: str | None) -> tuple[JobFolder, Description]:
    jobs = waiting_jobs.find()
    meant = [job for job in jobs if wanted in (None, job[1]["id"], *job[1]["in_slurm"])]
    if len(meant) == 1:
        return meant[0]
    if not jobs:
        raise Failure(
            "no job of yours waits for a snapshot; start one with: "
            "gpulab-profiling capture --on-demand -- python train.py"
        )
    capture_output.say(_listed(job) for _folder, job in meant or jobs)
    problem = (
        "several jobs wait for a snapshot" if meant else f"no job {wanted} of yours waits for a snapshot"
    )
    raise Failure(
        f"{problem}; name one of these, as in: gpulab-profiling snapshot {(meant or jobs)[0][1]['id']}"
    )


def _listed(job: Description) -> str:
    where = f"Slurm job {job['in_slurm'][0]}" if job["in_slurm"] else job["node"]
    return f"{job['id']:<8} {job['started']}  {where}  {shlex.join(job['command'])}"


def _ask(folder: JobFolder, request: Request) -> int:
    """Leave the request, and return its number. Of two that come at once, one is refused."""
    last = max(folder.numbers("request"), default=0)
    is_busy = any((folder.read(f"served.{rank}") or 0) < last for rank in _answering(folder))
    if is_busy or not folder.write(f"request.{last + 1}", request, only_first=True):
        if is_busy or folder.read(f"request.{last + 1}"):
            raise Failure("another snapshot of this job is being taken; try again when it is done")
        raise Failure(f"nothing can be written to {folder.path}; the job may have ended")
    return last + 1


def _answering(folder: JobFolder) -> set[int]:
    """Return the ranks whose copies are there. A lost one must not block every later snapshot."""
    return {rank for rank in folder.living() if not folder.is_abandoned(f"member.{rank}")}


def _receive(folder: JobFolder, number: int) -> dict[int, shares.Share]:
    """Wait for the share of each copy that lives."""

    def cut_short(_signal: int, _frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        folder.write(f"close.{number}", True)
        tell("The recording is being saved. Ctrl-C again skips the answer, but not the report.")

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, cut_short)
    received: dict[int, shares.Share] = {}
    while True:
        awaited = {rank for rank in _answering(folder) if (folder.read(f"served.{rank}") or 0) < number}
        for rank in folder.numbers(f"share.{number}"):
            if share := folder.read(f"share.{number}.{rank}"):
                received[rank] = share
                folder.remove(f"share.{number}.{rank}")
        if not awaited:
            return received
        folder.write("watched", number)  # a write also makes NFS list the folder afresh
        time.sleep(0.3)
