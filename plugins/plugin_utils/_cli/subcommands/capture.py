"""gpulab-profiling capture: profile a program in the caller's shell and folder, and say what is slow.

All our own words go to standard error, as standard output is the program's.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ....module_utils._common import inheritance, nsys_export, shells
from ....module_utils._common.errors import Failure
from ....module_utils._profiler import capture
from ....module_utils._profiler.job import Job, apply_options
from ....module_utils._profiler.record import disk_space, launchers
from ....module_utils._profiler.record.preparation import Caller
from ....module_utils._profiler.results import CaptureResult, Rank
from ..._common.findings import Finding, Stop, about
from ..._common.text import printable
from ..._profiler.advice import capture_problems
from ..._profiler.render.capture_files import CaptureFiles
from ..._provisioner.rules.capture_host import CaptureHost
from .. import foreground, local_host, manual_remedies, tool_search

NOT_RUN, NO_RESULT = 2, 125
STEP_SECONDS = 3600  # a generous limit for each step of reading a report


def run(options: argparse.Namespace) -> int:
    if not options.program:
        raise Failure("name a program, as in: gpulab-profiling capture -- python train.py")
    fields = {name: getattr(options, name) for name in ("tool", "duration", "delay", "options", "then_end")}
    job, named_in_options = apply_options(
        Job(command=options.program, folder=os.getcwd(), environment={}, **fields)
    )
    # No file of ours may get the number of a standard descriptor that is closed.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    nsys_export.require_sqlite()
    profiler = _profiler(job)
    output = Output(job, _files(named_in_options or options.name), _this_host(job))
    return foreground.run(lambda terminal: _capture(job, profiler, output, terminal))


def _profiler(job: Job) -> tool_search.Found:
    """Choose the profiler: the one on PATH if that starts, or else the newest that this machine has."""
    found, on_path = tool_search.off_the_path(job.tool), shutil.which(job.tool)
    if found:
        why = f"{on_path} does not start" if on_path else f"{job.tool} is not on PATH"
        _tell(f"{why}, so {found.path} is used.")
        return found
    if not on_path:
        raise Failure(
            f"no {job.tool} was found here; `gpulab-profiling doctor --tools {job.tool}` says how to get it"
        )
    return tool_search.Found(on_path, "")


def _this_host(job: Job) -> CaptureHost:
    observation = local_host.new_run({"profiling_tools": [job.tool]})
    with contextlib.suppress(Stop):  # a capture can work on a host that set-up would refuse
        observation.observe()
    if not observation.facts:
        raise Failure("this machine's state could not be read; try gpulab-profiling doctor")
    return CaptureHost(observation.host)


def _capture(job: Job, profiler: tool_search.Found, output: Output, terminal: str | None) -> int:
    """Run the capture, and return the exit status, which is below zero for a signal."""
    account, (environment, ignored_signals) = local_host.caller(), inheritance.as_given()
    session = shells.session(account, "present")._replace(environment=environment)  # the calling shell
    libraries = [*profiler.library_path, *tool_search.conda_libraries(profiler.path)]
    caller = Caller(account, lambda _folder: session, STEP_SECONDS, profiler.path, library_path=libraries)
    console = capture.Console(_tell, output.show, terminal, ignored_signals)
    try:
        measured = capture.run(job, caller, output.keep, console)
    except (Failure, OSError) as error:
        _tell(str(error))
        return NOT_RUN if isinstance(error, Failure) else NO_RESULT
    own_status = NO_RESULT if any(finding.severity == "error" for finding in output.findings) else 0
    if measured["cut_off"]:
        return own_status
    return -measured["signal"] if measured["signal"] else measured["status"] or own_status


class Output:
    """Gives the summary and web page once the recording is read, and the JSON file at the program's end."""

    def __init__(self, job: Job, files: CaptureFiles, host: CaptureHost) -> None:
        self._job, self._files, self._host = job, files, host
        self._reports_seen: int | None = None
        self.findings: list[Finding] = []

    def keep(self, rank: Rank, ranks: int, report: BinaryIO) -> None:
        self._files.add_report(rank, ranks, lambda path: shutil.copyfile(report.name, path))

    def show(self, measured: CaptureResult, program_has_ended: bool) -> None:
        # A failed program needs no finding here, as the user sees its output and status.
        found = [
            f for f in capture_problems.judge(self._host, self._job, measured) if f.id != "command_failed"
        ]
        self.findings = (
            found if local_host.is_set_up() else manual_remedies.reworded(about(self._job.tool, found), {})
        )
        has_new_reports = len(measured["ranks"]) != self._reports_seen
        self._reports_seen = len(measured["ranks"])
        lines = self._files.present(self._job.tool, measured, self.findings) if has_new_reports else []
        if program_has_ended:
            self._files.store(self._job.tool, measured, self.findings)
        self.findings += self._files.failures()
        problems = [line for f in self.findings for line in (f"[{f.id}] {f.evidence}", f"  {f.remedy}")]
        _say(["", *lines, *self._files.locations(self._job.tool, measured), *problems])
        if not program_has_ended:
            _tell("The recording is over, and the program runs on. Ctrl-C would go to the program.")


def _files(name: str | None) -> CaptureFiles:
    rank = launchers.own_rank(dict(os.environ))
    is_folder = not name or name.endswith("/") or os.path.isdir(name)
    stem = os.path.join(name or "", time.strftime("capture-%Y%m%d-%H%M%S")) if is_folder else str(name)
    folder = os.path.abspath(os.path.dirname(stem))
    if not os.path.isdir(folder):
        raise Failure(f"the folder {folder} in --name does not exist")
    disk_space.require(folder, disk_space.REPORT_MIB, "choose a place for the report with --name")
    return CaptureFiles(Path(stem if rank is None else f"{stem}.rank{rank}"), is_chosen=not is_folder)


def _tell(words: str) -> None:
    _say([f"gpulab-profiling: {words}"])


def _say(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError):  # a terminal that has hung up must not cost the report
        text = "".join(f"{printable(line)}\n" for line in lines)
        os.write(2, text.encode(sys.getfilesystemencoding(), "backslashreplace"))
