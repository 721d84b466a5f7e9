"""Check that a folder has room for a capture's files, since nsys loses its recording on a full disk."""

import contextlib
import os
import tempfile

from ..._common.errors import Failure

# nsys copies the symbols of each library into the recording, so that of a small program has 20 MiB.
RECORDING_MIB, REPORT_MIB = 64, 4


def require(folder: str, mib: int, remedy: str) -> None:
    """Raise Failure unless the space can be written. Only taking it reveals a quota or a size limit."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, mib * 2**20)
    except OSError as error:
        raise Failure(f"{mib} MiB cannot be written to {folder}: {error.strerror}; {remedy}") from None


def free_mib(folder: str) -> float:
    """Return the free space, which is 0 in a folder that is gone or closed."""
    with contextlib.suppress(OSError):
        space = os.statvfs(folder)
        return space.f_bavail * space.f_frsize / 2**20 if os.access(folder, os.W_OK) else 0
    return 0
