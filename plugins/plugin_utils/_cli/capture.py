"""gpulab-profiling capture: the playbook's capture, in the caller's shell and folder."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from ...module_utils._common.errors import Failure
from ...module_utils._profiler import capture as run
from ...module_utils._profiler.record import disk_space, launchers, rank_scripts
from ...module_utils._profiler.record.job import Job, settled
from ...module_utils._profiler.results import Captured, Rank
from ...module_utils._provisioner.proofs import sampling
from ...module_utils._provisioner.proofs.request import Request
from .._common.findings import Finding
from .._profiler.advice import capture_problems
from .._profiler.render.capture_files import Files
from .._provisioner.report.summary import printable
from .._provisioner.rules.host import Host
from . import foreground
from .local_host import caller

NOT_RUN, NO_RESULT = 2, 125
# For each step of reading a report, none of which is meant to be cut short.
PATIENCE_SECONDS = 3600
# Python ignores these two itself, so the command's first lines say in this variable what the caller ignored.
IGNORED_SIGNALS, IGNORED_BY_PYTHON = "GPULAB_PROFILING_IGNORED", (signal.SIGPIPE, signal.SIGXFSZ)


def capture(job: Job, name: str | None, observe: Callable[[], Host]) -> int:
    """Return the exit status. All our own words go to standard error, as the output is the program's."""
    job, named_in_options = settled(job)
    # No file of ours may get the number of a standard descriptor that is closed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    if not shutil.which(job.tool):
        raise Failure(
            f"{job.tool} is not on PATH; `gpulab-profiling doctor --tools {job.tool}` says how to get it"
        )
    if not sampling.HAS_SQLITE:
        raise Failure(f"{sys.executable} lacks the sqlite3 module, which reads the report")
    files = _files(named_in_options or name)
    answer = Answer(job, files, observe())
    return foreground.run(lambda terminal: _capture(job, files, answer, terminal))


def _capture(job: Job, files: Files, answer: Answer, terminal: str | None) -> int:
    def keep(rank: Rank, ranks: int, report: BinaryIO) -> None:
        files.add_report(rank, ranks, lambda path: shutil.copyfile(report.name, path))

    request = Request(caller(), PATIENCE_SECONDS, shell="present")
    session, environment = request.in_session(), _environment_at_start()
    mask = int(environment.pop(IGNORED_SIGNALS, "") or "0", 16)
    ignored = [number for number in IGNORED_BY_PYTHON if mask >> (number - 1) & 1]
    request = request._replace(session=session._replace(environment=environment))
    try:
        measured = run.run(job, request, keep, run.Person(_tell, answer.give, terminal, ignored))
    except (Failure, OSError) as error:
        _tell(str(error))
        return NOT_RUN
    has_failed = any(finding.severity == "error" for finding in answer.findings)
    if measured["cut_off"]:
        return NO_RESULT if has_failed else 0
    return -measured["signal"] if measured["signal"] else measured["status"] or NO_RESULT * has_failed


def _environment_at_start() -> dict[str, str]:
    """Python adds LC_CTYPE to its own. The command's first lines have noted what bash changes."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    variables = dict(entry.split("=", 1) for entry in entries if "=" in entry)
    for name in rank_scripts.SHELLS_OWN:
        if rank_scripts.GIVEN + name in variables:
            variables[name] = variables.pop(rank_scripts.GIVEN + name)
    return variables


class Answer:
    """The summary and the page come when the recording is read, and the JSON file at the program's end."""

    def __init__(self, job: Job, files: Files, host: Host) -> None:
        self._job, self._files, self._host = job, files, host
        self._reports_seen: int | None = None
        self.findings: list[Finding] = []

    def give(self, measured: Captured, program_has_ended: bool) -> None:
        measured = {**measured, "user": caller().pw_name}
        # The program's own output and status are in front of the user.
        self.findings = [
            f for f in capture_problems.judge(self._host, self._job, measured) if f.id != "command_failed"
        ]
        is_news, self._reports_seen = len(measured["ranks"]) != self._reports_seen, len(measured["ranks"])
        lines = self._files.present(self._job.tool, measured, self.findings) if is_news else []
        if program_has_ended:
            self._files.store(self._job.tool, measured, self.findings)
        self.findings += self._files.failures()
        _say(["", *lines, *self._files.locations(self._job.tool, measured), *_lines(self.findings)])
        if not program_has_ended:
            _tell("The recording is over, and the program runs on. Ctrl-C would go to the program.")


def _lines(found: Sequence[Finding]) -> list[str]:
    return [line for one in found for line in (f"[{one.id}] {one.evidence}", f"  {one.remedy}")]


def _files(name: str | None) -> Files:
    rank = launchers.own_rank(dict(os.environ))
    is_folder = not name or name.endswith("/") or os.path.isdir(name)
    stem = os.path.join(name or "", time.strftime("capture-%Y%m%d-%H%M%S")) if is_folder else str(name)
    folder = os.path.abspath(os.path.dirname(stem))
    if not os.path.isdir(folder):
        raise Failure(f"the folder {folder} in --name does not exist")
    disk_space.require(folder, disk_space.REPORT_MIB, "choose a place for the report with --name")
    return Files(Path(stem if rank is None else f"{stem}.rank{rank}"), is_chosen=not is_folder)


def _tell(words: str) -> None:
    _say([f"gpulab-profiling: {words}"])


def _say(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError):  # a terminal that has hung up must not cost the report
        text = "".join(f"{printable(line)}\n" for line in lines)
        os.write(2, text.encode(sys.getfilesystemencoding(), "backslashreplace"))
