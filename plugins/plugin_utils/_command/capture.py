"""gpulab-profiling capture: the playbook's capture, in the caller's shell and folder."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from ...module_utils._capture import launchers, run
from ...module_utils._capture.job import Job, settled, taken
from ...module_utils._errors import Failure
from ...module_utils._proofs import sampling
from ...module_utils._proofs.request import Request
from ...module_utils._types.captures import Captured
from .._captures import findings
from .._captures.files import Files
from .._report.summary import printable
from .._rules.host import Host
from .local import caller

NO_RESULT, INTERRUPTED = 125, 130
# For writing a report and for each step of reading it, none of which is meant to be cut short.
PATIENCE_SECONDS = 3600


def capture(job: Job, name: str | None, observe: Callable[[], Host]) -> int:
    """Return the exit status. All our own words go to standard error, as the output is the program's."""
    job, named_in_options = settled(job)
    for verb in ("export", "stats"):
        if taken(job.options, [f"--{verb}"])[0]:
            raise Failure(f"the result of --{verb} would be lost; run `nsys {verb}` on the report instead")
    if not shutil.which(job.tool):
        raise Failure(
            f"{job.tool} is not on PATH; `gpulab-profiling doctor --tools {job.tool}` says how to get it"
        )
    if not sampling.HAS_SQLITE:
        raise Failure(f"{sys.executable} lacks the sqlite3 module, which reads the report")
    with _files(named_in_options or name) as files:

        def keep(number: int, ranks: int, report: BinaryIO) -> None:
            with files.new_report(number, ranks, os.path.splitext(report.name)[1]).open("wb") as copy:
                shutil.copyfileobj(report, copy)

        request = Request(caller(), PATIENCE_SECONDS, shell="present")
        measured: Captured = {**run.run(job, request, run.Outlet(keep, _tell)), "user": caller().pw_name}
        # The program's own output and status are in front of the user.
        found = [f for f in findings.judge(observe(), job, measured) if f.id != "command_failed"]
        if findings.has_result(measured):
            _say(["", *files.conclude(job.tool, job.command, measured, found)])
        else:
            files.discard_reports()
    for finding in found:
        _say([f"[{finding.id}] {finding.evidence}", f"  {finding.remedy}"])
    if measured["interrupted"]:
        return INTERRUPTED
    status = 0 if measured["cut_off"] or not measured["began"] else measured["status"] or 0
    return (128 - status if status < 0 else status) or NO_RESULT * any(f.severity == "error" for f in found)


def _files(name: str | None) -> Files:
    rank = launchers.own_rank(dict(os.environ))
    is_folder = not name or name.endswith("/") or os.path.isdir(name)
    stem = os.path.join(name or "", time.strftime("capture-%Y%m%d-%H%M%S")) if is_folder else str(name)
    folder = os.path.dirname(stem) or "."
    if not os.path.isdir(folder):
        raise Failure(f"the folder {os.path.abspath(folder)} in --name does not exist")
    if not os.access(folder, os.W_OK):
        raise Failure(
            f"the report cannot be written to {os.path.abspath(folder)}; choose a place with --name"
        )
    return Files(Path(stem if rank is None else f"{stem}.rank{rank}"), is_chosen=not is_folder)


def _tell(words: str) -> None:
    _say([f"gpulab-profiling: {words}"])


def _say(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError):  # a terminal that has hung up must not cost the report
        text = "".join(f"{printable(line)}\n" for line in lines)
        os.write(2, text.encode(sys.stderr.encoding, "backslashreplace"))
