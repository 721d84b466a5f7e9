"""The files under /tmp that the tools share among users, and that otherwise belong to the first of them."""

import os
import stat
from typing import Any, Dict, NamedTuple, Sequence

from .files import read_text

BOOT_FILE = "/etc/tmpfiles.d/gpulab-profiling.conf"


class Shared(NamedTuple):
    kind: str  # as in tmpfiles.d(5): d for a folder, f for a file
    mode: int


# Parents first. The inner folders have the mode that the tools give them. With the sticky bit,
# fs.protected_regular would keep each user from the lock files of the one before.
SHARED = {
    "/tmp/nvidia": Shared("d", 0o1777),
    "/tmp/nvidia/nsight_systems": Shared("d", 0o777),
    "/tmp/nvidia/nsight_compute": Shared("d", 0o777),
    "/tmp/nsight-compute-lock": Shared("f", 0o666),  # older releases' lock
    "/tmp/cuda-dbg": Shared("d", 0o1777),
}


def boot_file(paths: Sequence[str]) -> str:
    lines = [f"{SHARED[path].kind} {path} {SHARED[path].mode:04o} root root -\n" for path in paths]
    return "# Written by gpulab.profiling: files that NVIDIA's tools share among users.\n" + "".join(lines)


def is_expected_kind(status: os.stat_result, shared: Shared) -> bool:
    if shared.kind == "d":
        return stat.S_ISDIR(status.st_mode)
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1


def state_of(path: str) -> str:
    """``shared``, ``absent``, ``private`` or, for a link or the like, ``foreign``."""
    parent = os.path.dirname(path)
    if parent in SHARED and state_of(parent) == "foreign":
        return "foreign"
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return "absent"
    except PermissionError:
        return "private"
    if not is_expected_kind(status, SHARED[path]):
        return "foreign"
    return "shared" if (status.st_uid, stat.S_IMODE(status.st_mode)) == (0, SHARED[path].mode) else "private"


def is_noexec(folder: str) -> bool:
    return bool(os.statvfs(folder).f_flag & os.ST_NOEXEC)


def describe() -> Dict[str, Any]:
    return {
        "paths": {path: state_of(path) for path in SHARED},
        "boot_file": read_text(BOOT_FILE),
        "noexec": is_noexec("/tmp"),
    }
