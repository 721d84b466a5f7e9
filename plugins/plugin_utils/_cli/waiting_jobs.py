"""Jobs that wait for snapshots: how a job makes itself known and hears requests, and how a user finds it.

Each has a folder in its owner's home, which the nodes of a cluster share. The job's own capture records and
reads each window, so a snapshot command that is killed leaves nothing undone.
"""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from ...module_utils._common.errors import Failure
from ...module_utils._profiler.capture import Console, Snapshot
from ...module_utils._profiler.job import Job, has_samples
from ...module_utils._profiler.record.command_context import CommandContext
from ...module_utils._profiler.record.secrets import Secrets
from ...module_utils._profiler.record.supervision import Supervisor
from ...module_utils._profiler.results import CaptureResult
from .._profiler.render.capture_files import CaptureFiles
from . import capture_output, local_host, shares
from .job_folder import JobFolder, Seat

COLLECTING_SECONDS = 5  # for which a job that has ended keeps its last share
FORGOTTEN_SECONDS = 7 * 86400  # a scheduler can suspend a job for days
# A job, its step and a task of an array, as squeue writes them.
SLURM_NAMES = (
    ("", "SLURM_JOB_ID"),
    (".", "SLURM_JOB_ID", "SLURM_STEP_ID"),
    ("_", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"),
)


class Description(TypedDict):
    id: str  # of the capture's process
    in_slurm: list[str]  # the names that Slurm has for it
    node: str
    started: str
    command: list[str]  # without the words that may be secrets
    has_samples: bool  # False if the user's options turn them off
    chosen: list[int]
    size: int


class Request(TypedDict):
    duration: int
    stem: str  # the whole path of the reports, without their ending


def prefix() -> Path:
    """Return the start of the path of each waiting job's folder."""
    state = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(state) if os.path.isabs(state) else Path(local_host.caller().pw_dir, ".local", "state")
    return folder / "gpulab-profiling-job"


def make_place() -> Path:
    try:
        prefix().parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        remedy = "set XDG_STATE_HOME to a folder that you can write to, here and for the snapshots"
        raise Failure(f"{prefix().parent} cannot be made: {error.strerror}; {remedy}") from None
    return prefix()


def find() -> list[tuple[JobFolder, Description]]:
    """List this user's waiting jobs, and delete what killed ones have left long ago."""
    found = []
    paths = glob.glob(f"{glob.escape(str(prefix()))}-*")  # Path.glob would raise for a closed folder
    for folder in map(JobFolder, map(Path, sorted(paths))):
        description = folder.read("job") if folder.is_ours() else None
        if description and folder.idle_seconds() > FORGOTTEN_SECONDS:
            folder.delete()
        elif description and not folder.is_abandoned() and folder.numbers("member"):
            found.append((folder, description))
    return sorted(found, key=lambda job: job[1]["started"])


def describe(job: Job, environment: Mapping[str, str], chosen: Sequence[int], size: int) -> Description:
    secrets = Secrets(
        job.command, CommandContext(os.getcwd(), dict(environment)), local_host.caller().pw_name
    )
    return {
        "id": str(os.getpid()),
        "in_slurm": [
            between.join(environment[name] for name in names)
            for between, *names in SLURM_NAMES
            if all(name in environment for name in names)
        ],
        "node": os.uname().nodename,
        "started": time.strftime("%Y-%m-%d %H:%M:%S"),
        "command": secrets.shown_command,
        "has_samples": has_samples(job),
        "chosen": list(chosen),
        "size": size,
    }


class Waiter(Console):
    """One copy of a capture that runs on demand."""

    def __init__(self, seat: Seat, description: Description) -> None:
        self._seat, self._folder, self._description = seat, seat.folder, description
        self._served, self._is_first = 0, False

    def tell(self, words: str) -> None:
        if self._is_first:
            capture_output.tell(words)

    def before_start(self, supervisor: Supervisor) -> None:
        self._is_first = self._folder.write("job", self._description, only_first=True)
        if not self._folder.read("job"):
            raise Failure(f"nothing can be written to {self._folder.path}, where snapshots find this job")

    def after_start(self, slurm_job: str | None) -> None:
        if self._is_first and slurm_job and not self._description["in_slurm"]:
            self._folder.write("job", {**self._description, "in_slurm": [slurm_job]})

    def asked(self) -> Snapshot | None:
        number, rank = max(self._folder.numbers("request"), default=0), self._seat.rank
        request: Request | None = self._folder.read(f"request.{number}") if number > self._served else None
        if not request:
            return None
        self._served = number
        files = CaptureFiles.agreed(Path(request["stem"]))
        contributor = shares.Contributor(files, rank, self._description["size"])

        def answer(measured: CaptureResult) -> None:
            self._folder.write(f"share.{number}.{rank}", contributor.share(measured))
            self._folder.write(f"served.{rank}", number)

        return Snapshot(
            request["duration"], contributor.keep, lambda: bool(self._folder.read(f"close.{number}")), answer
        )

    def linger(self) -> None:
        """Let a snapshot during which the job has ended collect its share."""
        deadline = time.monotonic() + COLLECTING_SECONDS
        while (
            self._seat.rank in self._folder.numbers(f"share.{self._served}") and time.monotonic() < deadline
        ):
            time.sleep(0.1)
