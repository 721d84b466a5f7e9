"""Search the local disks for a file that a group owns or has an ACL on, before that group is deleted.

The next group to get its number would inherit the rights to such a file.
"""

import contextlib
import os
import re
import stat
import struct
import time
from typing import Callable, Collection, Dict, Iterator, Optional, Sequence

from ..._common.files import read_text
from .step import Stays

SEARCH_SECONDS = 300
# A file server may hang, and a local group's number means nothing there.
LOCAL_TYPES = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "tmpfs")
# Device nodes have ledger entries of their own, and the numbers in a container's files are that container's.
SKIPPED = (
    *("/dev", "/proc", "/sys"),
    *(f"/var/lib/{name}" for name in ("docker", "containerd", "containers", "lxc", "lxd", "machines")),
)
ACLS = ("system.posix_acl_access", "system.posix_acl_default")
ACL_GROUP = 0x08  # from linux/posix_acl.h


def find_on_local_disks(gid: int, is_ignored: Callable[[str], bool]) -> Optional[str]:
    mounts = parse_mounts(read_text("/proc/self/mounts"))
    inside = tuple(f"{folder}/" for folder in SKIPPED)
    local = [
        path for path, kind in mounts.items() if kind in LOCAL_TYPES and not f"{path}/".startswith(inside)
    ]
    return find_first(gid, sorted({"/", *local}), {*mounts, *SKIPPED}, is_ignored)


def parse_mounts(table: str) -> Dict[str, str]:
    """Map each mount point to the type of the file system that is on top there."""
    rows = [line.split(" ") for line in table.splitlines()]
    return {re.sub(r"\\([0-7]{3})", lambda code: chr(int(code.group(1), 8)), row[1]): row[2] for row in rows}


def find_first(
    gid: int, roots: Sequence[str], borders: Collection[str], is_ignored: Callable[[str], bool]
) -> Optional[str]:
    """Return a path below the roots that gives rights to the group. The borders are not entered."""
    deadline, pending = time.monotonic() + SEARCH_SECONDS, list(roots)
    while pending:
        if time.monotonic() > deadline:
            raise Stays(f"the search for files that belong to it did not end within {SEARCH_SECONDS} s")
        path = pending.pop()
        with contextlib.suppress(OSError):  # deleted meanwhile
            status = os.lstat(path)
            if (status.st_gid == gid or gid in _groups_in_acls(path)) and not is_ignored(path):
                return path
            if stat.S_ISDIR(status.st_mode):
                pending += [item.path for item in os.scandir(path) if item.path not in borders]
    return None


def _groups_in_acls(path: str) -> Iterator[int]:
    with contextlib.suppress(OSError):  # the file system has none
        for name in set(ACLS).intersection(os.listxattr(path, follow_symlinks=False)):
            rows = struct.iter_unpack("<HHI", os.getxattr(path, name, follow_symlinks=False)[4:])
            yield from (number for tag, _rights, number in rows if tag == ACL_GROUP)
