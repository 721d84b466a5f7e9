"""The report folder: a run replaces the entries of its own hosts and keeps the rest."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._errors import Failure
from ...module_utils._state.store import Document, write_atomically
from . import junit, page, record

NAME = "report.json"
PAGE = "report.html"
FORMAT = 1
REPLAY = " (replay)"  # ends the name of an entry that is no host of the fleet


def file_name(host: str) -> str:
    """An inventory's name may be anything, and two that differ must not share a file."""
    plain = re.sub(r"[^A-Za-z0-9._-]|^\.", "_", host)[:100]
    return plain if plain == host else f"{plain}-{hashlib.sha256(ascii(host).encode()).hexdigest()[:8]}"


def merge(folder: Path, records: Mapping[str, Any]) -> str | None:
    """Returns a warning when the earlier report could not be read, and was set aside."""
    folder.mkdir(parents=True, exist_ok=True)
    report = Document(folder / NAME, "hosts", FORMAT, dict)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # runs under two cores may end at once
        try:
            _write(report, report.read(), records)
        except (Failure, KeyError, TypeError, ValueError) as error:
            if not report.path.exists():
                raise
            aside = report.path.rename(folder / f"report.{time.time_ns()}.json")
            _write(report, {}, records)
            why = error if isinstance(error, Failure) else f"{report.path} is damaged ({error!r})"
            return f"{why}; it is kept as {aside.name}"
    finally:
        os.close(lock)
    return None


def _write(report: Document, earlier: Mapping[str, Any], records: Mapping[str, Any]) -> None:
    hosts = {
        name: {"last_seen": None, **entry} for name, entry in earlier.items() if not name.endswith(REPLAY)
    }
    for name, now in records.items():
        hosts[name] = record.following(hosts[name], now) if name in hosts else now
    views = {PAGE: page.render(hosts), "junit.xml": junit.render(hosts)}
    report.write(hosts)
    for name, text in views.items():
        write_atomically(report.path.with_name(name), text.encode(errors="replace"), 0o644)
