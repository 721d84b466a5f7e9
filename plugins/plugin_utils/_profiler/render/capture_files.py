"""Write the files of one capture: its reports, web page, JSON file and log, which share one name.

They are private to their owner, and never replace another file. The captured program may write files of
the same name while it runs, so a name is claimed only when its file is written.
"""

from __future__ import annotations

import contextlib
import glob
import itertools
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ....module_utils._common.errors import Failure
from ....module_utils._profiler import ranks
from ....module_utils._profiler.results import RAW_SUFFIX, REPORT_SUFFIXES, CaptureResult, Rank
from ..._common.findings import Finding
from ..advice import capture_problems, summary
from . import terminal, web_page

FORMAT = 1
ENDINGS = re.compile(
    r"(\.rank\d+)?(\.\d+)?({})".format("|".join(map(re.escape, (".json", ".html", ".log", *REPORT_SUFFIXES))))
)
# The parts of the result that the JSON file leaves out of its key `measured`.
NOT_STORED = ("output", "profiler_output", "command")


class CaptureFiles:
    def __init__(self, stem: Path, *, is_chosen: bool) -> None:
        """A name that the user has not chosen gets a number if it is taken."""
        self._wanted = stem.with_suffix("") if stem.suffix in REPORT_SUFFIXES else stem
        self._folder = Path.cwd() if not stem.is_absolute() else Path()  # now, as it may be deleted
        self._reports: list[Path] = []
        self._page: Path | None = None
        self._notes: list[str] = []
        self._unwritten: list[str] = []
        taken = self._taken(self._wanted)
        if taken and is_chosen:
            raise Failure(f"{taken} exists already; choose another name")
        self.stem = next(stem for stem in self._stems() if not self._taken(stem))

    @classmethod
    def agreed(cls, stem: Path) -> CaptureFiles:
        """Take a name that the copies of a capture share, so that another's report may have it already."""
        files = cls(stem, is_chosen=False)
        files.stem = files._wanted
        return files

    def _stems(self) -> Iterator[Path]:
        yield self._wanted
        yield from (Path(f"{self._wanted}-{number}") for number in itertools.count(2))

    @staticmethod
    def _taken(stem: Path) -> str | None:
        similar = sorted(glob.glob(f"{glob.escape(str(stem))}.*"))
        return next((path for path in similar if ENDINGS.fullmatch(path[len(str(stem)) :])), None)

    def _create(self, ending: str, write: Callable[[Path], object]) -> Path:
        """Write a new file, and delete it again if it cannot be written whole."""
        for stem in itertools.dropwhile(lambda other: other != self.stem, self._stems()):
            path = self._folder / f"{stem}{ending}"
            with contextlib.suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
                break
        try:
            write(path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        if stem != self.stem:
            self._notes.append(
                f"{self.stem}{ending} was taken meanwhile, so this capture's is {stem}{ending}."
            )
        return path

    def _write(self, ending: str, text: str) -> Path | None:
        try:
            return self._create(ending, lambda path: path.write_text(text, "utf-8", "replace"))
        except OSError as error:
            self._unwritten.append(f"{self.stem}{ending} could not be written: {error.strerror}.")
            return None

    def _shown(self, path: Path) -> Path:
        return self.stem.with_name(path.name)

    def add_report(self, rank: Rank, size: int, write: Callable[[Path], object]) -> None:
        # A remote host names the suffix, so one that is not in our list raises ValueError.
        suffix = REPORT_SUFFIXES[REPORT_SUFFIXES.index(rank["suffix"] or "")]
        of_rank = f".rank{rank['number']:d}" if size > 1 else ""
        part = f".{rank['part']:d}" if rank.get("part") else ""
        self._reports.append(self._create(of_rank + part + suffix, write))

    def report_names(self) -> list[str]:
        return [report.name for report in self._reports]

    def adopt(self, names: Sequence[str], node: str) -> None:
        """Count in the reports that another process has written to this folder, perhaps on another node."""
        for path in (self._folder / self.stem.with_name(name) for name in names):
            if path in self._reports:
                self._reports.remove(path)
            elif not path.exists():
                self._notes.append(f"{self._shown(path)} was written on {node}, and is not seen here.")
            self._reports.append(path)

    def write_log(self, output: str, ending: str) -> Path | None:
        return self._write(ending, output)

    def present(self, tool: str, measured: CaptureResult, findings: Sequence[Finding]) -> list[str]:
        """Write the page, and return the summary for a terminal."""
        if not capture_problems.has_answer(measured):
            return []
        answer, names = summary.of(measured), ", ".join(report.name for report in self._reports)
        opens_in = capture_problems.opens_in(tool, measured)
        where = f"The whole timeline is in {names}, for {opens_in}." if names else ""
        title = f"Capture of {shlex.join(measured['command'])}"
        self._page = self._write(".html", web_page.render(title, answer, measured["ranks"], findings, where))
        return terminal.lines(answer)

    def store(self, tool: str, measured: CaptureResult, findings: Sequence[Finding]) -> None:
        """Write the JSON file."""
        if not self._reports:
            return
        stored = {
            "format": FORMAT,
            "command": measured["command"],
            "report": self._reports[0].name,
            "reports": self.report_names(),
            "opens_in": capture_problems.opens_in(tool, measured),
            "summary": summary.of(measured),
            "findings": [finding.as_dict() for finding in findings],
            "measured": {name: value for name, value in measured.items() if name not in NOT_STORED},
        }
        self._write(".json", json.dumps(stored, indent=1) + "\n")

    def locations(self, tool: str, measured: CaptureResult) -> list[str]:
        lines = [*self._notes, *([f"Page: {self._shown(self._page)}"] if self._page else [])]
        raw = [report for report in self._reports if report.suffix == RAW_SUFFIX]
        reports = [report for report in self._reports if report.suffix != RAW_SUFFIX]
        if reports:
            more = f" and {len(reports) - 1} more" if len(reports) > 1 else ""
            opens_in = capture_problems.opens_in(tool, measured)
            lines.append(f"Report: {self._shown(reports[0])}{more}; it opens in {opens_in}.")
        chosen, size = measured.get("chosen_ranks", ()), measured["expected_ranks"]
        if 0 < len(chosen) < size:
            lines.append(f"Recorded: {ranks.named(chosen)} of {size}. --ranks chooses others.")
        return lines + [f"Raw recording: {self._shown(path)}" for path in raw]

    def failures(self) -> list[Finding]:
        remedy = "Next time, name a folder that has room and that the program leaves alone."
        return [Finding("capture_unfinished", " ".join(self._unwritten), remedy)] if self._unwritten else []
