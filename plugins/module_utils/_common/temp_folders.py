"""Check the folders for temporary files, such as /tmp. NVIDIA's tools fail or hang when one is unusable."""

import contextlib
import glob
import os
from typing import List

from .typing_compat import Literal

TemporaryState = Literal["usable", "absent", "closed", "full"]
SHARED_MEMORY = "/dev/shm"
PLACES = ("/tmp", "/var/tmp", SHARED_MEMORY)
MIN_FREE_MIB = 16  # a proof writes about 3 MiB
# Each nsys of one release waits for the first to fill this file in, even if that one has died.
SESSION_FILES = "nvidia/nsight_systems/NSys-SessionManager-*"


def is_noexec(folder: str) -> bool:
    return bool(os.statvfs(folder).f_flag & os.ST_NOEXEC)


def state_of(folder: str) -> TemporaryState:
    """Say whether this user can write files there. For root, whether an ordinary user can."""
    if not os.path.isdir(folder):
        return "absent"
    is_open = os.geteuid() != 0 or os.stat(folder).st_mode & 0o003 == 0o003
    if not is_open or not os.access(folder, os.W_OK | os.X_OK):
        return "closed"
    space = os.statvfs(folder)
    lacks_room = space.f_blocks and space.f_bavail * space.f_frsize < MIN_FREE_MIB * 2**20
    return "full" if lacks_room or (space.f_files and space.f_favail < 100) else "usable"


def own_place() -> str:
    """Choose a usable folder for our files, if possible without noexec: cuda-gdb runs a program there."""
    usable = [folder for folder in PLACES if state_of(folder) == "usable"]
    return min(usable, key=is_noexec, default=PLACES[0])


def stuck_files(folder: str) -> List[str]:
    """List the empty session files that an nsys left on a full disk. Each later nsys waits for them."""
    found = []
    for path in sorted(glob.glob(f"{glob.escape(folder)}/{SESSION_FILES}")):
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            found += [] if status.st_size and status.st_blocks else [path]
    return found
