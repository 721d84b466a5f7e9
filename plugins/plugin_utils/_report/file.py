"""report.json: a run replaces the entries of its own hosts and keeps the rest."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._errors import Failure
from ...module_utils._state.store import Document

NAME = "report.json"
FORMAT = 1


def merge(folder: Path, records: Mapping[str, Any]) -> str | None:
    """Returns a warning when the earlier report could not be read, and was set aside."""
    folder.mkdir(parents=True, exist_ok=True)
    report = Document(folder / NAME, "hosts", FORMAT, dict)
    warning = None
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # runs under two cores may end at once
        try:
            earlier = report.read()
        except Failure as error:
            aside = report.path.rename(folder / f"report.{time.time_ns()}.json")
            earlier, warning = {}, f"{error}; it is kept as {aside.name}"
        report.write({**earlier, **records})
    finally:
        os.close(lock)
    return warning
