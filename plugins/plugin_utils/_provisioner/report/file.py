"""The report folder: a run replaces the entries of its own hosts and keeps the rest."""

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
from . import junit, page, record
from .record import Record

NAME = "report.json"
PAGE = "report.html"
FORMAT = 1
# How each view begins, in every release.
SIGNATURES = {
    PAGE: rb"(?s)content=\"default-src 'none';.*<title>Profiling report</title>",
    "junit.xml": rb'<testsuites name="gpulab\.profiling"',
}
# These end the names of entries that are no host's record, and that last until the next run.
REPLAY, DRY_RUN, PARTIAL = " (replay)", " (check)", " (partial)"


def place(folder: Path, view: str) -> Path:
    return file_names.place(folder / view, SIGNATURES[view])


def read(folder: Path) -> dict[str, Record]:
    """The fleet's record. What is wrong with the file is for ``merge`` to say."""
    with contextlib.suppress(Failure, OSError, KeyError, TypeError, ValueError):
        return _of_the_fleet(Document(folder / NAME, "hosts", FORMAT, dict).read())
    return {}


def _of_the_fleet(stored: Mapping[str, Record]) -> dict[str, Record]:
    lasting = (name for name in stored if not name.endswith((REPLAY, DRY_RUN, PARTIAL)))
    return {name: record.migrated(stored[name]) for name in lasting}


def merge(folder: Path, records: Mapping[str, Record], retired: Collection[str] = ()) -> str | None:
    """Returns a warning when the earlier report was set aside, or somebody's file is in a view's place."""
    folder.mkdir(parents=True, exist_ok=True)
    report = Document(folder / NAME, "hosts", FORMAT, dict)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # runs under two cores may end at once
        warnings = [
            f"{folder / view} is somebody else's file, so this run wrote {place(folder, view).name}"
            for view in SIGNATURES
            if place(folder, view).name != view
        ]
        try:
            _write(report, {n: r for n, r in report.read().items() if n not in retired}, records)
        except (Failure, KeyError, TypeError, ValueError) as error:
            if not report.path.exists():
                raise
            aside = report.path.rename(folder / f"report.{time.time_ns()}.json")
            _write(report, {}, records)
            why = error if isinstance(error, Failure) else f"{report.path} is damaged ({error!r})"
            warnings.append(f"{why}; the file was renamed to {aside.name}")
    finally:
        os.close(lock)
    return ". ".join(warnings) or None


def _write(report: Document, earlier: Mapping[str, Record], records: Mapping[str, Record]) -> None:
    hosts = _of_the_fleet(earlier)
    for name, now in records.items():
        hosts[name] = record.following(hosts[name], now) if name in hosts else now
    hosts = saved_facts.scrubbed(hosts)  # also what an earlier release let through
    views = {PAGE: page.render(hosts), "junit.xml": junit.render(hosts)}
    report.write(hosts)
    for name, text in views.items():
        write_atomically(place(report.path.parent, name), text.encode(errors="replace"), 0o644)
