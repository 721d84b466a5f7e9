"""Query the SQLite file that ``nsys export`` makes of a report."""

import contextlib
import os
import sys
import urllib.parse
from typing import Any, Generator, List, Tuple

from . import commands
from .errors import Failure

with contextlib.suppress(ImportError):  # SUSE's python3-base lacks it, and can still be set up
    import sqlite3


def require_sqlite() -> None:
    if "sqlite3" not in globals():
        raise Failure(f"{sys.executable} lacks the sqlite3 module, which reads the report")


def connect(export: str) -> "sqlite3.Connection":
    """Open an export so that SQLite writes neither to it nor beside it."""
    path = urllib.parse.quote(os.fsencode(os.path.abspath(export)))
    database = sqlite3.connect(f"file://{path}?mode=ro&immutable=1", uri=True)
    database.text_factory = lambda text: text.decode(errors="replace")
    return database


def rows(export: str, table: str, query: str) -> Generator[Tuple[Any, ...], None, None]:
    """Run the query if the export has ``table``. nsys leaves out a table that would be empty."""
    if os.path.isfile(export):
        with contextlib.closing(connect(export)) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
                yield from database.execute(query)


def select(export: str, column: str, table: str, rest: str = "") -> List[Any]:
    return [value for (value,) in rows(export, table, f"SELECT {column} FROM {table} {rest}")]


def diagnostics(export: str) -> List[str]:
    """Return nsys's own errors, and its warnings about injection and CUDA, which it prints nowhere else."""
    about_gpu = "text LIKE '%inject%' OR text LIKE '%CUPTI%' OR text LIKE '%driver%'"
    wanted = f"WHERE severity = 3 OR (severity = 2 AND ({about_gpu})) LIMIT 5"
    return list(map(commands.excerpt, select(export, "DISTINCT text", "DIAGNOSTIC_EVENT", wanted)))
