"""Sort a long list of users into kinds, so that one user of each kind can be inspected in place of all.

Inspecting a user takes several processes and may mount their home. Sorting needs only the account databases
and local disks, so a group of 10,000 costs little more than a class.
"""

import contextlib
import functools
import glob
import grp
import os
import pwd
import re
import stat
from typing import Any, Dict, List, Mapping, Optional, Sequence, Set

from ..._common import as_user
from ..._common.files import read_text
from . import accounts, homes, startup_files, user_directory

MAX_ONE_BY_ONE = 32  # up to so many users, each is inspected
MAX_INSPECTED = 1000
FIRST_ORDINARY_GID = 1000
LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay", "rootfs"}
# The groups that own these decide who can use a tool.
GATES = ("/opt/nvidia", "/opt/nvidia/*", "/usr/local/cuda*", "/dev/nvidia*", "/dev/nvidia-caps/*")


def alike(
    listed: Sequence[pwd.struct_passwd],
    groups: Sequence[str],
    closed: Mapping[str, str],
    setup: Optional[str],
) -> Dict[str, List[str]]:
    """Map the first user of each kind to the others of that kind. A short list is not sorted at all.

    ``groups`` are those whose members to tell apart, and ``setup`` is the site's extra shell commands.
    """
    if len(listed) <= MAX_ONE_BY_ONE:
        return {}
    # The site's files can treat any user or group that they name in a way of its own.
    texts = [setup or "", *map(read_text, filter(os.path.isfile, startup_files.of_the_host()))]
    site_text = re.sub(r"(?m)^\s*#.*", "", "\n".join(texts))
    words = set(re.findall(r"[\w.-]+", site_text))
    memberships: Dict[str, Set[int]] = {}
    telling = _telling_groups(listed, [*groups, *re.findall(r"(?m)^\s*[@%]([\w.-]+)", site_text)], words)
    for group in telling:
        for member in group.gr_mem:
            memberships.setdefault(member, set()).add(group.gr_gid)
    gids, local = {group.gr_gid for group in telling}, user_directory.names_in(read_text("/etc/passwd"))
    job = (pwd.getpwuid(os.geteuid()), functools.partial(_local_homes, listed))
    (home_traits,) = as_user.run_jobs([job], homes.HOME_SECONDS)  # a link may lead to a server that hangs

    kinds: Dict[object, List[str]] = {}
    for account in listed:
        name = account.pw_name
        is_singled_out = account.pw_uid == 0 or name in words or str(account.pw_uid) in words
        kind = (
            name if is_singled_out or account.pw_uid == os.geteuid() else None,
            (account.pw_shell, name in local, closed.get(name)),
            frozenset({*memberships.get(name, ()), *({account.pw_gid} & gids)}),
            (_above(account), home_traits.get("homes", {}).get(name)),
        )
        kinds.setdefault(kind, []).append(name)
    return {names[0]: names[1:] for names in kinds.values() if names[1:]}


def to_inspect(
    listed: Sequence[pwd.struct_passwd], others: Mapping[str, Sequence[str]]
) -> List[pwd.struct_passwd]:
    """Leave out the users for whom another stands. Raises Failure if too many are left."""
    spared = {name for names in others.values() for name in names}
    left = [account for account in listed if account.pw_name not in spared]
    accounts.check_count(len(left), "the list of users", MAX_INSPECTED, " for inspecting each by itself")
    return left


def _telling_groups(
    listed: Sequence[pwd.struct_passwd], names: Sequence[str], words: Set[str]
) -> List[grp.struct_group]:
    """Find the groups that can change what a user gets. A centre's many project groups do not."""
    gates = {os.lstat(path).st_gid for pattern in GATES for path in glob.glob(pattern)}
    found = [
        group
        for group in grp.getgrall()
        if group.gr_gid < FIRST_ORDINARY_GID or group.gr_name in words or group.gr_gid in gates
    ]
    # A directory may not list its groups. It still tells the groups of one account.
    sampled = map(accounts.group_names, listed[:MAX_ONE_BY_ONE]) if user_directory.services() else ()
    named = {name for of_one in sampled for name in of_one if name in words}
    for name in {*names, *named, *map(accounts.group_name, gates)}:
        with contextlib.suppress(KeyError):
            found.append(grp.getgrnam(name))
    return found


def _above(account: pwd.struct_passwd) -> str:
    """Return the first two folders above the home, which stand for its file server."""
    return "/".join(account.pw_dir.rstrip("/").split("/")[:-1][:3])


def _local_homes(listed: Sequence[pwd.struct_passwd]) -> Dict[str, Any]:
    """Describe each home on a local disk by its mode and its tools' settings. No file is opened."""
    mounts = dict(re.findall(r"(?m)^\S+ (\S+) (\S+)", read_text("/proc/self/mounts")))

    @functools.lru_cache(maxsize=None)
    def is_local(folder: str) -> bool:
        if folder in mounts or folder in ("", "/"):
            return mounts.get(folder or "/") in LOCAL_FILE_SYSTEMS
        return is_local(os.path.dirname(folder)) and not os.path.islink(folder)

    return {"homes": {user.pw_name: _home_traits(user) for user in listed if is_local(user.pw_dir)}}


def _home_traits(account: pwd.struct_passwd) -> str:
    try:
        status = os.stat(account.pw_dir)
    except OSError as error:
        return str(error.errno)
    settings = [name for name in startup_files.OF_A_HOME if os.path.lexists(f"{account.pw_dir}/{name}")]
    nsys_settings = f"{account.pw_dir}/{homes.NSYS_CONFIGURATION}"
    size = os.lstat(nsys_settings).st_size if homes.NSYS_CONFIGURATION in settings else None
    return f"{status.st_uid == account.pw_uid} {status.st_mode & stat.S_IRWXU} {settings} {size}"
