"""Read and update the report folder: report.json, and the report.html and junit.xml that are made from it.

A run replaces the entries of its own hosts and keeps the rest, so the report covers the whole fleet.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from ....module_utils._common.errors import Failure
from ....module_utils._provisioner.state.store import Document, write_atomically
from ..engine import file_names, saved_facts
from . import junit, migration, page, record
from .record import Record

NAME = "report.json"
PAGE = "report.html"
FORMAT = 1
UNREADABLE = (Failure, AttributeError, KeyError, TypeError, ValueError)  # what a damaged report raises
# The files that are made from report.json, each with a pattern that tells ours from somebody else's.
SIGNATURES = {
    PAGE: rb"(?s)content=\"default-src 'none';.*<title>Profiling report</title>",
    "junit.xml": rb'<testsuites name="gpulab\.profiling"',
}
# An entry whose name ends in one of these stands beside the host's own, and only until the next run.
REPLAY, DRY_RUN, PARTIAL = " (replay)", " (check)", " (partial)"


def view_path(folder: Path, view: str) -> Path:
    return file_names.own_path(folder / view, SIGNATURES[view])


def read(folder: Path) -> dict[str, Record]:
    """Each host's entry, or none if the file cannot be read. ``merge`` then warns of that."""
    with contextlib.suppress(OSError, *UNREADABLE):
        return _load(Document(folder / NAME, "hosts", FORMAT, dict))
    return {}


def _load(report: Document, retired: Collection[str] = ()) -> dict[str, Record]:
    return {
        name: migration.migrated(stored)
        for name, stored in report.read().items()
        if name not in retired and not name.endswith((REPLAY, DRY_RUN, PARTIAL))
    }


def merge(folder: Path, records: Mapping[str, Record], retired: Collection[str] = ()) -> str | None:
    """Write these hosts' entries into the report, and drop the ``retired`` ones.

    Returns a warning if a damaged report was set aside, or somebody else's file had the name of ours.
    """
    folder.mkdir(parents=True, exist_ok=True)
    report = Document(folder / NAME, "hosts", FORMAT, dict)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # runs under two cores may end at once
        warnings = [
            f"{folder / view} is somebody else's file, so this run wrote {view_path(folder, view).name}"
            for view in SIGNATURES
            if view_path(folder, view).name != view
        ]
        try:
            _write(report, _load(report, retired), records)
        except UNREADABLE as error:
            if not report.path.exists():
                raise
            aside = report.path.rename(folder / f"report.{time.time_ns()}.json")
            _write(report, {}, records)
            why = error if isinstance(error, Failure) else f"{report.path} is damaged ({error!r})"
            warnings.append(f"{why}; the file was renamed to {aside.name}")
    finally:
        os.close(lock)
    return ". ".join(warnings) or None


def _write(report: Document, hosts: dict[str, Record], records: Mapping[str, Record]) -> None:
    for name, now in records.items():
        hosts[name] = record.with_history(hosts[name], now) if name in hosts else now
    hosts = saved_facts.scrubbed(hosts)
    views = {PAGE: page.render(hosts), "junit.xml": junit.render(hosts)}
    report.write(hosts)
    for name, text in views.items():
        write_atomically(view_path(report.path.parent, name), text.encode(errors="replace"), 0o644)
