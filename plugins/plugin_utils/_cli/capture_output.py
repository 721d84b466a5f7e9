"""Give the answer of a capture or a snapshot: its files, and the summary on standard error."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ...module_utils._common.errors import Failure
from ...module_utils._profiler.job import Job
from ...module_utils._profiler.record import disk_space
from ...module_utils._profiler.results import CaptureResult, Rank
from .._common.findings import Finding, Stop, about
from .._common.text import printable
from .._profiler.advice import capture_problems
from .._profiler.render.capture_files import CaptureFiles
from .._provisioner.rules.capture_host import CaptureHost
from . import local_host, manual_remedies

NOT_RUN, NO_RESULT = 2, 125


class Output:
    """Gives the summary and web page once the recording is read, and the JSON file when all is over."""

    def __init__(self, job: Job, files: CaptureFiles, host: CaptureHost) -> None:
        self._job, self.files, self._host = job, files, host
        self._reports_seen: int | None = None
        self._findings: list[Finding] = []

    @property
    def status(self) -> int:
        return NO_RESULT if any(finding.severity == "error" for finding in self._findings) else 0

    def keep(self, rank: Rank, ranks: int, report: BinaryIO) -> None:
        self.files.add_report(rank, ranks, lambda path: shutil.copyfile(report.name, path))

    def show(self, measured: CaptureResult, is_over: bool) -> None:
        # A failed program needs no finding here, as the user sees its output and status.
        found = [
            f for f in capture_problems.judge(self._host, self._job, measured) if f.id != "command_failed"
        ]
        self._findings = (
            found if local_host.is_set_up() else manual_remedies.reworded(about(self._job.tool, found), {})
        )
        has_new_reports = len(measured["ranks"]) != self._reports_seen
        self._reports_seen = len(measured["ranks"])
        lines = self.files.present(self._job.tool, measured, self._findings) if has_new_reports else []
        if is_over:
            self.files.store(self._job.tool, measured, self._findings)
        self._findings += self.files.failures()
        problems = [line for f in self._findings for line in (f"[{f.id}] {f.evidence}", f"  {f.remedy}")]
        say(["", *lines, *self.files.locations(self._job.tool, measured), *problems])
        if not is_over:
            tell("The recording is over, and the program runs on. Ctrl-C would go to the program.")


def this_host(job: Job) -> CaptureHost:
    observation = local_host.new_run({"profiling_tools": [job.tool]})
    with contextlib.suppress(Stop):  # a capture can work on a host that set-up would refuse
        observation.observe()
    if not observation.facts:
        raise Failure("this machine's state could not be read; try gpulab-profiling doctor")
    return CaptureHost(observation.host)


def folder_of(name: str | None) -> Path:
    """Return the folder that --name means. Raises Failure unless it takes a report."""
    folder = os.path.abspath(name or "." if _is_folder(name) else os.path.dirname(str(name)))
    if not os.path.isdir(folder):
        raise Failure(f"the folder {folder} in --name does not exist")
    disk_space.require(folder, disk_space.REPORT_MIB, "choose a place for the report with --name")
    return Path(folder)


def stem_of(name: str | None, default: str) -> Path:
    """Without a name, or in a folder, the files are named by ``default`` and the time."""
    return Path(name or "", time.strftime(f"{default}-%Y%m%d-%H%M%S") if _is_folder(name) else "")


def files_named(name: str | None, default: str) -> CaptureFiles:
    return CaptureFiles(stem_of(name, default), is_chosen=not _is_folder(name))


def _is_folder(name: str | None) -> bool:
    return not name or name.endswith("/") or os.path.isdir(name)


def tell(words: str) -> None:
    say([f"gpulab-profiling: {words}"])


def say(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError):  # a terminal that has hung up must not cost the report
        text = "".join(f"{printable(line)}\n" for line in lines)
        os.write(2, text.encode(sys.getfilesystemencoding(), "backslashreplace"))
