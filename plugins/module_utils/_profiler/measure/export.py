"""Read the SQLite export of an nsys report, whichever release wrote it.

nsys leaves out a table that would be empty, and each release adds columns, so queries ask for both first.
"""

import html
import os
import re
import struct
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from ..._common import nsys_export
from ..._common.errors import BadFile

MAGIC = b"SQLite format 3\0"
NEWEST_SCHEMA = 3  # its major number, which NVIDIA raises when old queries stop being right
CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME"
FOREVER = 2**62  # in nanoseconds, as all times in a report are
PROFILERS_THREAD = re.compile(r"NSys|^\*|^CUPTI")


def process_of(thread: int) -> int:
    """Return the process in one of nsys's global ids, whose lowest 24 bits are the thread."""
    return thread >> 24


def pid_of(process: int) -> int:
    return process & 0xFFFFFF


def main_thread_of(process: int) -> int:
    return process << 24 | pid_of(process)


class Export:
    def __init__(self, path: str) -> None:
        """Raises BadFile for a file that is no whole export, or too new."""
        _check_header(path)
        self._database = nsys_export.connect(path)
        self._texts: Dict[Optional[int], str] = {}
        try:
            self._tables = set(self.values("SELECT name FROM sqlite_master WHERE type = 'table'"))
            self._check_schema()
            self.length = self._length()
        except BaseException:
            self._database.close()
            raise

    def __enter__(self) -> "Export":
        return self

    def __exit__(self, *_exception: object) -> None:
        self._database.close()

    def _check_schema(self) -> None:
        for table in filter(self.has, ("META_DATA_EXPORT", "EXPORT_META_DATA")):
            version = str(self.value(f"SELECT value FROM {table} WHERE name = 'EXPORT_SCHEMA_VERSION'"))
            major = version.partition(".")[0]
            if major.isdigit() and int(major) > NEWEST_SCHEMA:
                raise BadFile(
                    f"it is too new: its schema is {version}, and this release reads up to "
                    f"{NEWEST_SCHEMA}.x. Upgrade gpulab-profiling"
                )
        if not self.has("StringIds"):
            raise BadFile("it is an SQLite database, but no whole export of nsys")

    def _length(self) -> int:
        """The oldest releases do not state it, so it is then the time of the last event on a CPU."""
        if self.has("ANALYSIS_DETAILS"):
            return int(self.value("SELECT MAX(duration) FROM ANALYSIS_DETAILS") or 0)
        tables = filter(self.has, ("SCHED_EVENTS", "COMPOSITE_EVENTS", "OSRT_API", "NVTX_EVENTS", CALLS))
        return max((int(self.value(f"SELECT MAX(start) FROM {table}") or 0) for table in tables), default=0)

    def has(self, *tables: str) -> bool:
        return self._tables.issuperset(tables)

    def column(self, table: str, name: str, otherwise: str = "NULL") -> str:
        """Return the column's name for a query, or ``otherwise`` if this release does not write it."""
        return name if name in {row[1] for row in self.rows(f"PRAGMA table_info({table})")} else otherwise

    def rows(self, query: str, *values: object) -> Iterator[Tuple[Any, ...]]:
        return self._database.execute(query, values)

    def rows_of(self, table: str, columns: str, rest: str = "", *values: object) -> Iterator[Tuple[Any, ...]]:
        """Select from a table that the export may lack."""
        return self.rows(f"SELECT {columns} FROM {table} {rest}", *values) if self.has(table) else iter(())

    def values(self, query: str, *values: object) -> List[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        return next(self.rows(query, *values), (None,))[0]

    def text(self, number: Optional[int]) -> str:
        if number not in self._texts:
            self._texts[number] = str(self.value("SELECT value FROM StringIds WHERE id = ?", number) or "?")
        return self._texts[number]

    def python_text(self, number: Optional[int]) -> str:
        """Return the name of a Python function or file, which nsys stores as HTML."""
        return html.unescape(self.text(number))

    def ids_of(self, pattern: str, glob: str = "*") -> Set[int]:
        """Find the strings that match a regular expression. SQLite first sifts them by ``glob``."""
        strings = self.rows("SELECT id, value FROM StringIds WHERE value GLOB ?", glob)
        return {number for number, value in strings if re.search(pattern, value)}

    def profilers_threads(self) -> Set[int]:
        names = self.rows_of("ThreadNames", "globalTid, nameId")
        return {thread for thread, name in names if PROFILERS_THREAD.search(self.text(name))}

    def range_name(self) -> str:
        """Return the SQL for an NVTX event's name, which is either in its row or among the strings."""
        number = self.column("NVTX_EVENTS", "textId")
        return f"COALESCE(text, (SELECT value FROM StringIds WHERE id = {number}))"


def listed(numbers: Set[int]) -> str:
    """Write ids for SQL's IN. Older SQLite takes only 999 parameters."""
    return f"({', '.join(str(int(number)) for number in numbers)})"


def _check_header(path: str) -> None:
    with open(path, "rb") as file:
        header, size = file.read(100), os.fstat(file.fileno()).st_size
    if not header.startswith(MAGIC):
        raise BadFile("it is no SQLite export of nsys")
    page_size, pages = struct.unpack(">16xH10xI", header.ljust(32, b"\xff")[:32])
    expected = pages * (2**16 if page_size == 1 else page_size)
    if size < expected:
        raise BadFile(f"it is cut short, at {size:,} of {expected:,} bytes. Copy or export it again")
