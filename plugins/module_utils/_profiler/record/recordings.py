"""Turn each rank's recording into a report that holds no secret, hand that over, and measure it.

A recording is lost only if its secrets cannot be removed. After any other failure it stays, and is named.
"""

import contextlib
import glob
import os
import re
import shutil
import tempfile
from typing import Any, BinaryIO, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple, cast

from ..._common import commands
from ..._common.catalog import ToolName
from ..._provisioner.proofs import hangs, sampling
from ..measure import functions, nvidia_reports, stacks, timeline
from ..results import Captured, Digest, Rank
from . import disk_space, qdstrm
from .containers import CLIENTS
from .profilers import Profiler
from .secrets import Secrets
from .work_folder import RankState

RAW_SUFFIX = ".qdstrm"
NCU_SUFFIXES = (".ncu-rep", ".nsight-cuprof-report")
REPORT_SUFFIXES = (*hangs.REPORT_SUFFIXES, *NCU_SUFFIXES, RAW_SUFFIX)
# The rank's number, that of the range where nsys recorded several, and the suffix.
RECORDING = re.compile(r"\d+(?:\.(\d+))?({})".format("|".join(map(re.escape, REPORT_SUFFIXES))))
HANDS_WORK_ON = (*CLIENTS, "srun", "sbatch", "salloc")
SUMMED = ("samples", "kernels", "whole_stacks", "broken_stacks")
FEWEST_OWN_SAMPLES = 250  # half a second of one core
GROWTH = 10  # a report and its export, against the compressed recording
CHUNK_BYTES = 2**24


class Reading(NamedTuple):
    """What all of a capture's recordings are read with."""

    tool: ToolName
    profiler: Profiler
    environment: Dict[str, str]
    timeout: int
    secrets: Secrets
    canaries: Sequence[str]
    folders: Sequence[str]  # in which files can be worked on, the best first
    # Takes a rank, how many ranks there are, and its report.
    keep: Callable[[Rank, int, BinaryIO], None]
    # How often the user has asked the capture to end: once skips the summary, and twice the import.
    impatience: Callable[[], int]


class Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._ranks: List[Rank] = []
        self._counts: List[Captured] = []
        self._failures: Captured = {"left_at": [], "deleted": [], "unfinished": []}
        self.problems: List[str] = []

    def read(self, states: Sequence[RankState], expected: int) -> Captured:
        """What all the ranks so far have given. Ranks that were read before are not read again."""
        known = {found["number"] for found in self._ranks}
        with contextlib.ExitStack() as folders:
            # All are saved first, so that nobody who tires of waiting for the summary loses a report.
            saved = [
                (state, found, self._save(found, expected, path, folders) if path else None)
                for state in states
                if state.number not in known
                for found, path in _recordings(state)
            ]
            for state, found, report in saved:
                self._ranks.append(found)
                if report and not report.endswith(RAW_SUFFIX):
                    self._measure(report, found["digest"], state)
        suffix = next((found["suffix"] for found in self._ranks if found["suffix"]), None)
        together = {**_together(self._counts), **self._failures}
        return {
            **cast(Captured, together),
            "suffix": suffix,
            "ranks": self._ranks,
            "expected_ranks": expected,
        }

    def _save(
        self, found: Rank, expected: int, recording: str, folders: contextlib.ExitStack
    ) -> Optional[str]:
        """Return a copy to measure."""
        try:
            clean = self._without_values(recording, folders)
        except (qdstrm.Unreadable, OSError) as error:
            self._failures["deleted"].append(getattr(error, "strerror", None) or str(error))
            return None
        finally:
            with contextlib.suppress(OSError):
                os.unlink(recording)
        report = self._imported(clean) if clean.endswith(RAW_SUFFIX) else clean
        suffix, size = os.path.splitext(report)[1], os.path.getsize(report)
        try:
            with open(report, "rb") as file:
                self._reading.keep({**found, "suffix": suffix, "report_bytes": size}, expected, file)
        except OSError as error:
            self._failures["unfinished"].append(
                f"The report could not be put in its place: {error.strerror}."
            )
            self._failures["left_at"].append(self._rescued(report))
        else:
            found["suffix"], found["report_bytes"] = suffix, size
        return report

    def _without_values(self, recording: str, folders: contextlib.ExitStack) -> str:
        """A copy in a private folder, on the first disk that takes it."""
        needed = GROWTH * os.path.getsize(recording) / 2**20
        places = sorted(self._reading.folders, key=lambda place: -min(disk_space.free_mib(place), needed))
        for place in places[:-1]:
            with contextlib.suppress(OSError):
                return self._clean_copy(recording, place, folders)
        return self._clean_copy(recording, places[-1], folders)

    def _clean_copy(self, recording: str, place: str, folders: contextlib.ExitStack) -> str:
        with contextlib.ExitStack() as on_failure:
            folder = tempfile.mkdtemp(prefix="gpulab-profiling-", dir=place)
            on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
            copy = os.path.join(folder, os.path.basename(recording))
            with open(recording, "rb") as source, open(copy, "wb") as target:
                if recording.endswith(RAW_SUFFIX):
                    qdstrm.copy_without_values(source, target, self._reading.secrets, self._reading.canaries)
                elif recording.endswith(NCU_SUFFIXES):
                    _copy_of_ncu(source, target, self._reading.canaries[0])
                else:
                    raise qdstrm.Unreadable("this nsys gave no raw recording")
            folders.push(on_failure.pop_all())
        return copy

    def _imported(self, raw: str) -> str:
        """The report, or else the raw recording."""
        profiler, stem = self._reading.profiler, os.path.splitext(raw)[0]
        output = commands.run(
            [str(profiler.importer), "--input-file", raw],
            self._reading.timeout,
            profiler.importing(
                {**self._reading.environment, "TMPDIR": os.path.dirname(raw), "DEBUGINFOD_URLS": ""}
            ),
            "/",
            is_stuck=lambda: self._reading.impatience() > 1,
        )
        # It also fails for a single event that it cannot read, and still writes a whole report.
        reports = [stem + suffix for suffix in hangs.REPORT_SUFFIXES if _is_whole(stem + suffix)]
        if reports:
            os.unlink(raw)
            return reports[0]
        cause = "it was interrupted" if self._reading.impatience() > 1 else output.problem.rstrip(".")
        self._failures["unfinished"].append(f"The raw recording could not be imported: {cause}.")
        return raw

    def _rescued(self, report: str) -> str:
        """Where the report lies for good. A home outlasts a job, and a temporary folder may not."""
        name = "report" + os.path.splitext(report)[1]
        beside = os.path.dirname(os.path.dirname(report))
        for place, put in (
            (self._reading.environment.get("HOME", beside), shutil.copyfile),
            (beside, os.link),
        ):
            folder = None
            try:
                folder = tempfile.mkdtemp(prefix="gpulab-profiling-kept-", dir=place)
                put(report, os.path.join(folder, name))
                return os.path.join(folder, name)
            except OSError:
                shutil.rmtree(folder or "", ignore_errors=True)
        # No room even for a folder, so the one that holds the report is put out of the clean-up's reach.
        kept = f"{os.path.dirname(report)}-kept"
        os.rename(os.path.dirname(report), kept)
        return os.path.join(kept, os.path.basename(report))

    def _measure(self, report: str, digest: Digest, state: RankState) -> None:
        def ask(*argv: str) -> str:
            environment = {**self._reading.environment, "TMPDIR": os.path.dirname(report)}
            output = commands.run(argv, self._reading.timeout, environment, "/", is_stuck=is_abandoned)
            if output.status != 0:
                self.problems.append(f"{os.path.basename(argv[0])} {argv[1]}: {output.problem}\n")
            return output.stdout

        def is_abandoned() -> bool:
            return self._reading.impatience() > 0

        profiler, found, counts = self._reading.profiler, cast(Digest, {}), cast(Captured, {})
        try:
            if self._reading.tool == "ncu":
                counts = _of_ncu(ask, profiler.command, report, found, f"{state.stem}.log")
            elif not is_abandoned():
                counts = _of_nsys(ask, profiler.binary, report, found)
        except Exception as error:  # such as a full disk under sqlite; the program may still be running
            found = {}
            self.problems.append(f"{error}\n")
        if is_abandoned():
            self._failures["unfinished"].append("The summary was interrupted.")
        else:
            digest.update(found)
            self._counts.append(counts)


def _recordings(state: RankState) -> List[Tuple[Rank, Optional[str]]]:
    """One entry for each file of the rank's, or one without a file."""
    named = (
        RECORDING.fullmatch(os.path.basename(path)) for path in glob.glob(f"{glob.escape(state.stem)}.*")
    )
    files = sorted((int(name[1] or 0), name[0]) for name in named if name) if state.is_handed_over else []
    return [
        (
            {"number": state.number, "part": part or None, "suffix": None, "report_bytes": 0, "digest": {}},
            os.path.join(os.path.dirname(state.stem), name) if name else None,
        )
        for part, name in files or [(0, "")]
    ]


def _is_whole(report: str) -> bool:
    with contextlib.suppress(OSError), open(report, "rb") as file:
        file.seek(-len(qdstrm.END), os.SEEK_END)
        return file.read() == qdstrm.END
    return False


def _copy_of_ncu(source: BinaryIO, target: BinaryIO, canary: str) -> None:
    """ncu stores no variable, and only its own arguments. The canary shows a release that does more."""
    before = b""
    for chunk in iter(lambda: source.read(CHUNK_BYTES), b""):
        if canary.encode() in before + chunk:
            raise qdstrm.Unreadable("this ncu stores the environment")
        before = chunk[-len(canary) :]
        target.write(chunk)


def _of_nsys(ask: nvidia_reports.Ask, nsys: str, report: str, digest: Digest) -> Captured:
    export = os.path.join(os.path.dirname(report), "export.sqlite")
    with_python = ["--include-json=true"] if "--include-json" in ask(nsys, "export", "--help") else []
    ask(nsys, "export", "--type=sqlite", *with_python, f"--output={export}", report)
    if not os.path.isfile(export):
        return {}
    try:
        digest.update(of_export(export))
        digest["tables"].update(nvidia_reports.of_nsys(ask, nsys, export, "gpu" in digest))
        samples = sum(sampling.select(export, "COUNT(*)", "COMPOSITE_EVENTS"))
        kernels = sum(sampling.select(export, "COUNT(*)", "CUPTI_ACTIVITY_KIND_KERNEL"))
        return {
            "exported": True,
            "samples": samples,
            "kernels": kernels,
            "diagnostics": sampling.diagnostics(export),
            "client": None if kernels else _client(export, samples),
            **stacks.measure(export),
        }
    finally:
        os.unlink(export)


def _of_ncu(ask: nvidia_reports.Ask, ncu: str, report: str, digest: Digest, log: str) -> Captured:
    digest.update(nvidia_reports.of_ncu(ask, ncu, report, os.path.dirname(report)))
    with open(log, "rb") as file:
        lines = iter(lambda: file.readline(4096), b"")
        return {"exported": True, "kernels": sum(b'==PROF== Profiling "' in line for line in lines)}


def of_export(export: str) -> Digest:
    """The figures for which NVIDIA has no report."""
    with timeline.Timeline(export) as recorded:
        return {
            **recorded.measure(),
            "tables": functions.tables(recorded),
            "forked": functions.forked_share(recorded),
        }


def _client(export: str, samples: int) -> Optional[str]:
    """The program that handed the work on, if the report holds little else."""
    query = """
        SELECT value, (SELECT COUNT(*) FROM COMPOSITE_EVENTS WHERE globalTid >> 24 = names.globalTid >> 24)
        FROM ThreadNames AS names JOIN StringIds ON id = nameId
        WHERE value IN ({}) AND names.globalTid IN (SELECT globalTid FROM SCHED_EVENTS)
        GROUP BY globalTid >> 24
    """.format(", ".join(map(repr, HANDS_WORK_ON)))
    clients = list(sampling.rows(export, "SCHED_EVENTS", query)) if samples else []
    others = samples - sum(count for _name, count in clients)
    return str(clients[0][0]) if clients and others < FEWEST_OWN_SAMPLES else None


def _together(counts: Sequence[Captured]) -> Captured:
    """Sums over the ranks, and for the rest, the first that has something to say."""
    merged: Dict[str, Any] = {}
    for measured in counts:
        for name, value in measured.items():
            merged[name] = merged.get(name, 0) + value if name in SUMMED else merged.get(name) or value
    return cast(Captured, merged)
