"""Find running processes that bear on profiling or set-up: DCGM, MPS, a package manager, and old logins."""

import os
import pwd
import re
from typing import Dict, Iterator, List, Optional, Sequence

from ..._common.files import read_text
from ..._common.processes import Process, running
from ..types.facts import Processes
from ..types.users import Group, StaleLogin

DCGM = ("nv-hostengine", "dcgm-exporter")
MPS = "nvidia-cuda-mps"  # its control daemon and its server, as the kernel shortens their names
KUBELET = re.compile(r"kubelet|kubelite|k3s(-server|-agent)?")  # MicroK8s and K3s build theirs in
PACKAGE_LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/rpm/.rpm.lock")
RPM_MANAGERS = re.compile(r"(?i)dnf|yum|zypp|yast|y2|packagekit")
PID_FILES = ("/run/zypp.pid", "/var/lib/dnf/rpmdb_lock.pid")


def describe(accounts: Sequence[pwd.struct_passwd], groups: Dict[str, Optional[Group]]) -> Processes:
    found = list(running())
    gids = {name: group["gid"] for name, group in groups.items() if group}
    uids = {process.uid for process in found}
    present = [account for account in accounts if account.pw_uid in uids]
    return {
        "stale_logins": [stale for account in present for stale in _stale_logins(account, gids, found)],
        "dcgm": sorted({process.name for process in found if process.name in DCGM}),
        "mps": any(process.name.startswith(MPS) for process in found),
        "kubelet": any(KUBELET.fullmatch(process.name) for process in found),
        "package_lock": package_lock_holder(),
    }


def _stale_logins(
    account: pwd.struct_passwd, gids: Dict[str, int], every: List[Process]
) -> Iterator[StaleLogin]:
    """Find the user's processes that began before they joined a group, and so still lack its rights."""
    own = [process for process in every if process.uid == account.pw_uid != 0]
    member_of = os.getgrouplist(account.pw_name, account.pw_gid) if own else []
    for name, gid in gids.items():
        without = [process for process in own if gid in member_of and gid not in process.groups]
        if without:
            yield {
                "user": account.pw_name,
                "group": name,
                "programs": sorted({process.name for process in without})[:5],
                "vscode": any(
                    ".vscode-server" in read_text(f"/proc/{found.pid}/cmdline") for found in without
                ),
            }


def package_lock_holder() -> Optional[str]:
    inodes = {str(os.stat(path).st_ino) for path in PACKAGE_LOCKS if os.path.exists(path)}
    locks = re.findall(r"^\d+: \w+ +\w+ +WRITE +(\d+) \w+:\w+:(\d+) ", read_text("/proc/locks"), re.MULTILINE)
    holders = {pid for pid, inode in locks if inode in inodes}
    # A pid file outlives a crash, and its number may be anybody's by now.
    named = {read_text(path).strip() for path in PID_FILES} - {""}
    for process in running() if holders or named else ():
        if process.pid in holders or (process.pid in named and RPM_MANAGERS.search(process.name)):
            return f"{process.name} (process {process.pid})"
    return None
