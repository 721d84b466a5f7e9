"""Read and set the resource limits (ulimit) that can stop a tool, and learn those of a login."""

import functools
import glob
import os
import pwd
import re
import resource
from typing import Dict, List, Mapping, NamedTuple, Sequence

from . import as_user, commands
from .files import read_text

UNLIMITED = 2**63 - 1
Limits = Mapping[str, Sequence[int]]  # soft and hard, by the names of limits.conf(5)
FILES = ("/etc/security/limits.conf", "/etc/security/limits.d/*.conf")
PAM_SECONDS = 10


class Kind(NamedTuple):
    number: int
    label: str  # in /proc/PID/limits
    option: str  # of ulimit
    usual: int = UNLIMITED
    least: int = UNLIMITED  # a hard limit below this is worth naming when a tool fails


KINDS = {
    "fsize": Kind(resource.RLIMIT_FSIZE, "file size", "-f"),
    "as": Kind(resource.RLIMIT_AS, "address space", "-v"),
    "data": Kind(resource.RLIMIT_DATA, "data size", "-d"),
    "cpu": Kind(resource.RLIMIT_CPU, "cpu time", "-t", least=60),
    "nproc": Kind(resource.RLIMIT_NPROC, "processes", "-u", least=256),
    "nofile": Kind(resource.RLIMIT_NOFILE, "open files", "-n", 1024, 256),
    "stack": Kind(resource.RLIMIT_STACK, "stack size", "-s", 2**23, 2**20),
    "memlock": Kind(resource.RLIMIT_MEMLOCK, "locked memory", "-l", least=2**16),
}


def own() -> Limits:
    return {
        name: [UNLIMITED if value < 0 else value for value in resource.getrlimit(kind.number)]
        for name, kind in KINDS.items()
    }


def usual() -> Limits:
    """Return a system's default limits, as near as this process can get to them."""
    return {name: [min(KINDS[name].usual, hard), hard] for name, (_soft, hard) in own().items()}


def tight() -> Dict[str, int]:
    """Return the hard limits of this process that are low enough to break a tool."""
    return {name: hard for name, (_soft, hard) in own().items() if hard < KINDS[name].least}


def parse(listing: str) -> Limits:
    """Read the text of /proc/PID/limits."""
    rows = {label: pair for label, *pair in re.findall(r"(?m)^Max (\w+(?: \w+)*)  +(\w+) +(\w+)", listing)}
    return {
        name: [int(value) if value.isdigit() else UNLIMITED for value in rows[kind.label]]
        for name, kind in KINDS.items()
        if kind.label in rows
    }


def impose(limits: Limits) -> None:
    """Set the limits of this process, as far as it may."""
    ceilings = own()
    for name, values in limits.items():
        soft, hard = (min(value, ceilings[name][1]) for value in values)
        resource.setrlimit(KINDS[name].number, tuple(-1 if v == UNLIMITED else v for v in (soft, hard)))  # type: ignore[arg-type]


def at_login(accounts: Sequence[pwd.struct_passwd]) -> Dict[str, Limits]:
    """Ask the host's pam_limits what each user gets. A caller who is not root has their own already."""
    is_configured = any(re.search(r"(?m)^\s*[^#\s]", read_text(path)) for path in files())
    if os.geteuid() != 0 or not is_configured:
        return {}
    jobs = [(pwd.getpwuid(0), functools.partial(_ask_pam, account.pw_name)) for account in accounts]
    answers = as_user.run_jobs(jobs, 2 * PAM_SECONDS)
    return {account.pw_name: found for account, found in zip(accounts, answers) if "error" not in found}


def files() -> List[str]:
    return sorted(path for pattern in FILES for path in glob.glob(pattern))


def _ask_pam(user: str) -> Limits:
    """List the user's limits through runuser, which starts no shell and registers no session."""
    return parse(
        commands.output_of(["runuser", "--user", user, "--", "cat", "/proc/self/limits"], PAM_SECONDS)
    )
