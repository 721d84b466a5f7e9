"""Check the folders and locks under /tmp that NVIDIA's tools share among users.

By default each belongs to the first user and shuts out the next. So set-up opens them if that is safe.
"""

import contextlib
import itertools
import os
import stat
from typing import Iterator, NamedTuple, Sequence

from ..._common import temp_folders
from ..._common.catalog import LAYOUTS
from ..._common.files import read_text
from ..types.machine import SharedFiles, SharedState

BOOT_FILE = "/etc/tmpfiles.d/gpulab-profiling.conf"
# The states of a path that is never opened: a link or the like, and one that holds somebody's files.
LEFT_ALONE = ("foreign", "occupied")
OPEN_FOLDER = stat.S_IROTH | stat.S_IXOTH
MAX_FILES = 10_000


class Shared(NamedTuple):
    kind: str  # as in tmpfiles.d(5): d for a folder, f for a file
    mode: int


_LINES = [line.split() for layout in LAYOUTS.values() for line in layout.shared_files]
SHARED = {path: Shared(kind, int(mode, 8)) for kind, path, mode in _LINES}  # parents first


def boot_file(paths: Sequence[str]) -> str:
    lines = [f"{SHARED[path].kind} {path} {SHARED[path].mode:04o} root root -\n" for path in paths]
    return "# Written by gpulab.profiling: files that NVIDIA's tools share among users.\n" + "".join(lines)


def is_expected_kind(status: os.stat_result, shared: Shared) -> bool:
    if shared.kind == "d":
        return stat.S_ISDIR(status.st_mode)
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1


def state_of(path: str) -> SharedState:
    parent = os.path.dirname(path)
    above = state_of(parent) if parent in SHARED else None
    if above and above in LEFT_ALONE:
        return above
    try:
        status = os.lstat(path)
        if not is_expected_kind(status, SHARED[path]):
            return "foreign"
        if (status.st_uid, stat.S_IMODE(status.st_mode)) == (0, SHARED[path].mode):
            return "shared"
        return "occupied" if _holds_other_files(path) or _hides_data(path, status) else "private"
    except FileNotFoundError:
        return "absent"
    except PermissionError:
        return "private"


def _holds_other_files(path: str) -> bool:
    """Whether a parent such as /tmp/nvidia holds anything but the tools' own nsight* folders."""
    is_parent = any(os.path.dirname(other) == path for other in SHARED)
    return is_parent and not all(name.startswith("nsight") for name in os.listdir(path))


def _hides_data(path: str, status: os.stat_result) -> bool:
    """Whether opening the path would let others read what they now cannot. The tools' locks are empty."""
    if not stat.S_ISDIR(status.st_mode):
        return status.st_size > 0 and not status.st_mode & stat.S_IROTH
    if status.st_mode & OPEN_FOLDER == OPEN_FOLDER:
        return False
    found = list(itertools.islice(_reachable_by_others(path), MAX_FILES))
    files = [item for item in found if stat.S_ISREG(item.st_mode)]
    return len(found) == MAX_FILES or any(item.st_size and item.st_mode & stat.S_IROTH for item in files)


def _reachable_by_others(top: str) -> Iterator[os.stat_result]:
    pending = [top]
    while pending:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):  # a tool is at work there
            for item in list(itertools.islice(os.scandir(pending.pop()), MAX_FILES)):
                status = item.stat(follow_symlinks=False)
                yield status
                if stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_IXOTH:
                    pending.append(item.path)


def describe() -> SharedFiles:
    return {
        "paths": {path: state_of(path) for path in SHARED},
        "boot_file": read_text(BOOT_FILE),
        "noexec": temp_folders.is_noexec("/tmp"),
        "state": temp_folders.state_of("/tmp"),
        "stuck_files": temp_folders.stuck_files("/tmp"),
    }
