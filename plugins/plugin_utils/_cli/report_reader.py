"""Measure reports that exist, in the way that a capture measures its own.

NVIDIA's tools get only a copy, in a private folder, as they may upgrade a report in place.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...module_utils._common import commands, nsys_export
from ...module_utils._common.catalog import ToolName
from ...module_utils._common.errors import BadFile, Failure
from ...module_utils._common.files import read_text
from ...module_utils._profiler.breakdown import TimeBreakdown
from ...module_utils._profiler.measure import report
from ...module_utils._profiler.results import CaptureResult
from .report_files import ReportFile

STEP_SECONDS = 3600
MAX_QUOTED = 300
TOO_NEW = re.compile(
    r"(?i)newer version|missing required fields|version.{0,80}(not supported|unsupported|is newer)"
)
NO_ROOM = re.compile(r"(?i)no space left|disk is full|quota exceeded")
WITHOUT_NSYS = (
    "Or run `nsys export --type=sqlite --include-json=true` where it was recorded, and name that file"
)


class Job(NamedTuple):
    measured: CaptureResult
    exports: list[tuple[int, str]]  # the rank and the path of each export that was kept


@contextlib.contextmanager
def read(reports: Sequence[ReportFile], *, keep_exports: bool = False) -> Iterator[Job]:
    """Measure each report. Exports that are to be kept last until the context ends."""
    nsys_export.require_sqlite()
    job = Job({"exported": True, "samples": 0, "kernels": 0, "diagnostics": [], "ranks": []}, [])
    with contextlib.ExitStack() as folders:
        for file in reports:
            with _naming(file):
                digest, counts, export = _measure(file, folders)
            job.measured["samples"] += counts.get("samples", 0)
            job.measured["kernels"] += counts["kernels"]
            job.measured["diagnostics"] += counts.get("diagnostics", [])
            size, suffix = file.path.stat().st_size, file.path.suffix
            job.measured["ranks"].append(
                {
                    "number": file.rank,
                    "part": file.part,
                    "suffix": suffix,
                    "report_bytes": size,
                    "digest": digest,
                }
            )
            if not keep_exports:
                folders.close()
            elif export:
                job.exports.append((file.rank, export))
        yield job


@contextlib.contextmanager
def _naming(file: ReportFile) -> Iterator[None]:
    """Say which file is at fault, and why."""
    import sqlite3  # which some Pythons lack

    try:
        yield
    except BadFile as error:
        raise Failure(f"{file.path} cannot be read: {error}") from error
    except sqlite3.Error as error:
        if NO_ROOM.search(str(error)):
            raise Failure(f"{file.path} cannot be read, as the disk of TMPDIR is full") from error
        cause = "lacks what every export has" if "no such" in str(error) else "is damaged"
        raise Failure(f"{file.path} {cause} ({error}). Copy or export it again") from error
    except (TypeError, ValueError, KeyError, OverflowError, AttributeError) as error:
        raise Failure(
            f"{file.path} is damaged, or has values that this release does not know: {error!r}"
        ) from error


def _measure(
    file: ReportFile, folders: contextlib.ExitStack
) -> tuple[TimeBreakdown, CaptureResult, str | None]:
    if file.kind == "export":
        return (*report.of_export(str(file.path)), str(file.path))
    folder = folders.enter_context(tempfile.TemporaryDirectory(prefix="gpulab-profiling-"))
    tool = _Tool(file.kind, folder)
    suffix = ".ncu-rep" if file.kind == "ncu" else ".qdrep" if file.path.suffix == ".qdrep" else ".nsys-rep"
    copy = shutil.copyfile(file.path, os.path.join(folder, f"report{suffix}"))
    if file.kind == "ncu":
        return (*report.of_ncu(copy, tool.run), None)
    export = report.exported(copy, tool.run)
    if not export:
        raise BadFile(f"{tool.path} made no export of it")
    os.unlink(copy)
    return (*report.of_export(export), export)


class _Tool:
    """The nsys or ncu that opens a report."""

    def __init__(self, name: ToolName, folder: str) -> None:
        from . import tool_search  # which an export does not need

        found = tool_search.off_the_path(name)
        path = found.path if found else shutil.which(name)
        if not path:
            raise BadFile(
                f"only {name} opens such a file, and none was found here. "
                f"`gpulab-profiling doctor --tools {name}` says how to get it"
                + (f". {WITHOUT_NSYS}" if name == "nsys" else "")
            )
        libraries = [*(found.library_path if found else ()), *tool_search.conda_libraries(path)]
        self.path, self._folder = os.path.abspath(path), folder
        self._environment = commands.with_library_path(
            {**os.environ, "LC_ALL": "C", "TMPDIR": folder}, libraries
        )

    def run(self, *arguments: str) -> str:
        output = commands.run([self.path, *arguments], STEP_SECONDS, self._environment, self._folder)
        if output.status == 0 or "--help" in arguments:
            return output.stdout
        # ncu writes its errors to the log file that it was given.
        logs = (read_text(word.partition("=")[2]) for word in arguments if word.startswith("--log-file="))
        said = commands.excerpt("".join(logs)) or output.problem
        if TOO_NEW.search(said):
            cause = f"it is too new for {self.path}. Use the release that recorded it, or a newer one"
        elif NO_ROOM.search(said):
            cause = "the disk of TMPDIR is full"
        elif output.status is None or "shared librar" in said:
            cause = f"{self.path} does not work here"
        elif "incompatibility" in said:  # ncu's one message for both
            cause = f"it is cut short, or too new for {self.path}. Copy it again, or use a newer release"
        else:
            cause = "it is damaged or cut short. Copy it again"
        raise BadFile(f"{cause}. The tool said: {said[:MAX_QUOTED]}")
