"""Name the processes that do a job's work, over all its reports, and give each one's time as shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._profiler.breakdown import Part, Process
from ....module_utils._profiler.results import Rank


class Worker(NamedTuple):
    name: str  # such as "rank 1"
    rank: int | None
    process: Process

    def share(self, *parts: Part) -> float:
        """Return these parts' share of the steady time, as it would be without the profiler."""
        return self.share_of(sum(self.process["parts"].get(part, 0) for part in parts))

    def share_of(self, seconds: float) -> float:
        return seconds / ((self.process["seconds"] - self.process["parts"].get("profiler", 0)) or 1)

    def share_with_syncs(self, part: Part) -> float:
        """Count also that part's time which was given to a sync, as it could have been hidden without it."""
        work = self.process["work"]
        return self.share(part) + self.share_of(work["behind_sync"].get(part, 0) if work else 0)


def of(reports: Sequence[Rank]) -> list[Worker]:
    """Go by the ranks that the reports name, else by the reports' numbers, else by the processes' order."""
    found = [(report, one) for report in reports for one in report["digest"].get("processes", ())]
    if any(process["work"] for _report, process in found):
        found = [(report, process) for report, process in found if process["work"]]
    named = [(process["rank"], report.get("part")) for report, process in found]
    is_named = all(rank is not None for rank, _part in named) and len(set(named)) == len(named)
    has_own_reports = len({(report["number"], report.get("part")) for report, _process in found}) == len(
        found
    )
    communicates = any({"communication", "peer"} & set(process["parts"]) for _report, process in found)
    workers = []
    for position, (report, process) in enumerate(found):
        rank: int | None = process["rank"] if is_named else report["number"]
        name = f"rank {rank}"
        if not is_named and not has_own_reports:  # launchers start their ranks in order
            rank = position if communicates else None
            name = f"rank {rank} (process {process['pid']})" if communicates else f"process {process['pid']}"
        workers.append(
            Worker(name + (f", range {report['part']}" if report.get("part") else ""), rank, process)
        )
    return sorted(workers, key=lambda worker: worker.rank or 0)
