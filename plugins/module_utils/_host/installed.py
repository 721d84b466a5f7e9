"""What the package database says is installed."""

import fnmatch
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from .. import _commands
from .files import read_text

DPKG_FORMAT = "${db:Status-Status}\t${binary:Package}\t${Version}\t${db:Status-Want}\n"
DNF_LOCKS = "/etc/dnf/plugins/versionlock.list"
ZYPPER_LOCKS = "/etc/zypp/locks"


class Package(NamedTuple):
    version: str
    held: bool


def packages(manager: Optional[str]) -> Dict[str, Package]:
    if manager == "apt":
        rows = _rows(["dpkg-query", "--show", "--showformat", DPKG_FORMAT])
        return {
            name: Package(version, want == "hold")
            for state, name, version, want in rows
            if state not in ("not-installed", "config-files")
        }
    if manager:
        locks = _rpm_locks()
        rows = _rows(["rpm", "--query", "--all", "--queryformat", "%{NAME}\t%{VERSION}-%{RELEASE}\n"])
        return {
            name: Package(version, any(fnmatch.fnmatchcase(name, lock) for lock in locks))
            for name, version in rows
        }
    return {}


def _rows(query: Sequence[str]) -> List[List[str]]:
    return [line.split("\t") for line in _commands.run(query, 60).stdout.splitlines() if "\t" in line]


def _rpm_locks() -> List[str]:
    # dnf writes name-epoch:version-release.*; a line led by "!" excludes a version and locks nothing.
    dnf = re.findall(r"^([^#!\s]\S*)-[^-\s]+-[^-\s]+$", read_text(DNF_LOCKS), re.MULTILINE)
    return dnf + re.findall(r"^solvable_name:\s*(\S+)", read_text(ZYPPER_LOCKS), re.MULTILINE)


def owners(manager: Optional[str], paths: Sequence[str]) -> Dict[str, str]:
    """The package that each path belongs to, for those that belong to one."""
    if not paths or not manager:
        return {}
    if manager == "apt":
        listing = _commands.run(["dpkg-query", "--search", *paths], 60).stdout
        return {path: name for name, path in re.findall(r"^([^\s:,]+)\S*: (/.+)$", listing, re.MULTILINE)}
    answers = {
        path: _commands.run(["rpm", "--query", "--queryformat", "%{NAME}", "--file", path]) for path in paths
    }
    return {path: answer.stdout for path, answer in answers.items() if answer.status == 0}
