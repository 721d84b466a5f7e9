"""A copy's share of its job's answer, and the joining of all shares into one result."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from typing import Any, BinaryIO, TypedDict, cast

from ...module_utils._profiler.results import SUMMED, CaptureResult, Rank
from .._profiler.render.capture_files import CaptureFiles

LISTS = ("ranks", "left_at", "deleted", "unfinished", "profiler_output")


class Share(TypedDict):
    node: str
    reports: list[str]  # the names of its files
    measured: CaptureResult


class Contributor:
    """Writes one copy's reports under its rank in the job. Its own recording calls it rank 0 of 1."""

    def __init__(self, files: CaptureFiles, rank: int, size: int) -> None:
        self._files, self._rank, self._size = files, rank, size

    def keep(self, rank: Rank, ranks: int, report: BinaryIO) -> None:
        size = max(ranks, self._size)
        self._files.add_report(self._in_job(rank), size, lambda path: shutil.copyfile(report.name, path))

    def share(self, measured: CaptureResult) -> Share:
        in_job: CaptureResult = {**measured, "ranks": [self._in_job(r) for r in measured.get("ranks", ())]}
        return {"node": os.uname().nodename, "reports": self._files.report_names(), "measured": in_job}

    def _in_job(self, rank: Rank) -> Rank:
        return {**rank, "number": self._rank} if self._size > 1 else rank


def joined(shares: Sequence[Share], files: CaptureFiles, chosen: Sequence[int], size: int) -> CaptureResult:
    """Join the results as if one capture had recorded all ranks, and give ``files`` their reports."""
    total: dict[str, Any] = {}
    for share in shares:
        files.adopt(share["reports"], share["node"])
        for name, value in share["measured"].items():  # what cannot be added comes from the first that has it
            before = total.get(name)
            total[name] = before + value if before and name in (*SUMMED, *LISTS) else before or value
    return cast(
        CaptureResult, {**total, "expected_ranks": size, "chosen_ranks": list(chosen)} if size > 1 else total
    )
