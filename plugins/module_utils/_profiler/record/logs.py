"""Keep the last part of what a captured program or its profiler has printed, for the user to read later."""

import contextlib
import fcntl
import os
import re
import tempfile
from typing import BinaryIO

from ..._common import temp_folders

TAIL_BYTES = 65536
MAX_BYTES = 2**24
# nsys's progress bars, and its complaints about an import that the capture does in its place.
NOISE = re.compile(
    r"(?m)^(\[\d+/\d+\] +\[.*|Collecting data\.+|Importer error .*"
    r"|Unable to retrieve the importer version.*)$\n?"
)


class Log:
    """Takes the output of a program that nobody watches. It has no name, and does not grow without end."""

    def __enter__(self) -> "Log":
        self.file: BinaryIO = tempfile.TemporaryFile(buffering=0, dir=temp_folders.own_place())
        fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)  # so that the program follows when it is cut
        return self

    def __exit__(self, *_exception: object) -> None:
        self.file.close()

    def trim(self) -> None:
        if os.fstat(self.file.fileno()).st_size > MAX_BYTES:
            end = _end_of(self.file)
            self.file.truncate(0)
            with contextlib.suppress(OSError):
                self.file.write(end)

    def tail(self) -> str:
        return _end_of(self.file).decode(errors="replace").replace("\r", "\n")


def tail(path: str) -> str:
    """Return the end of the profiler's log, without its progress bars."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return NOISE.sub("", _end_of(file).decode(errors="replace").replace("\r", "\n"))
    return ""


def _end_of(file: BinaryIO) -> bytes:
    """Read the end of a file from the start of a word, as half of a secret would not be recognised."""
    start = max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES)
    end = os.pread(file.fileno(), TAIL_BYTES, start)
    return re.sub(rb"\A\S*\s?", b"", end) if start else end
