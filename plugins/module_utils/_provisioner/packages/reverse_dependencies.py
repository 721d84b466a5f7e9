"""Ask apt, dnf or zypper why each package is installed: by request, or because another one wants it.

Removal uses this to spare a package of ours that somebody else has come to need.
"""

import collections
import re
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional, Set

from ..._common import commands
from ..._common.files import read_text
from ..readers import installed_packages
from ..readers.system import package_manager
from . import scratch
from .manager import QUERY_SECONDS

APT_HISTORY = "/var/log/apt/history.log"
DPKG_INFO = Path("/var/lib/dpkg/info")
ZYPPER_AUTOMATIC = "/var/lib/zypp/AutoInstalled"
# Each manager's own clean-up follows these relations. apt keeps every choice in "a | b", not only one.
DPKG_FORMAT = (
    "${db:Status-Status}\t${binary:Package}\t${Architecture}\t${Provides}\t"
    "${Pre-Depends},${Depends},${Recommends},${Suggests}\n"
)
RPM_FORMAT = "%{NAME}\t%{ARCH}\t%{INSTALLTIME}\t[%{PROVIDENAME} ]\t[%{RECOMMENDNAME} ]\n"


class Installation(NamedTuple):
    by_us: bool
    by_name: bool


class Relations(NamedTuple):
    arch: str
    installed_at: float  # or upgraded
    provides: List[str]
    wants: List[str]


def installed(manager: Optional[str]) -> Dict[str, installed_packages.Package]:
    """Return the installed packages as the ledger names them: without the native architecture."""
    packages = installed_packages.packages(manager)
    return {_apt_name(name) if manager == "apt" else name: package for name, package in packages.items()}


def _apt_name(name: str) -> str:
    return re.sub(f":{installed_packages.dpkg_architecture()}$", "", name)


def marked_manual(folder: Path) -> Set[str]:
    """Name the packages that the package manager holds to be wanted for their own sake."""
    manager = package_manager()
    if manager == "apt":
        return set(installed("apt")) - installed_packages.automatic()
    if manager == "zypper":
        automatic = set(read_text(ZYPPER_AUTOMATIC).splitlines())  # its names have no architecture
        return {name for name in installed("zypper") if not {name, name.rpartition(".")[0]} & automatic}
    private = [f"--setopt={option}={folder / 'dnf'}" for option in ("cachedir", "logdir")]
    query = ["repoquery", "--installed", "--queryformat", "%{reason} %{name} %{arch}\n"]
    offline = ["--noplugins", "--disablerepo=*", "--disableexcludes=all"]
    listing = commands.output_of(["dnf", *private, *offline, *query], QUERY_SECONDS)
    native = installed_packages.rpm_architecture()
    # Not --userinstalled, which takes in all that a dnf that was cut off gave no reason.
    rows = re.findall(r"^(?:user|group) (\S+) (\S+)$", listing, re.MULTILINE)
    return {installed_packages.rpm_name(name, arch, native) for name, arch in rows}


def last_installations() -> Dict[str, Installation]:
    """Say who last installed each package and how, as far back as apt's current log goes."""
    if package_manager() != "apt":
        return {}
    found = {}
    for run in read_text(APT_HISTORY).split("Start-Date:"):
        by_us = f"/{scratch.PREFIX}" in run
        for line in re.findall(r"^Install: (.*)", run, re.MULTILINE):
            for name, notes in re.findall(r"(\S+) \((.*?)\)", line):
                found[_apt_name(name)] = Installation(by_us, "automatic" not in notes)
    return found


def relations() -> Dict[str, Relations]:
    """Return what each installed package provides and wants."""
    return _dpkg_relations() if package_manager() == "apt" else _rpm_relations()


def wanted_by(packages: Dict[str, Relations]) -> Dict[str, Set[str]]:
    """Map each package to the others for whose sake the package manager's clean-up would keep it."""
    providers = collections.defaultdict(set)
    for name, package in packages.items():
        for provided in package.provides:
            providers[provided].add(name)
    found: Dict[str, Set[str]] = {name: set() for name in packages}
    for name, package in packages.items():
        for choices in (providers[wanted] - {name} for wanted in package.wants):
            for choice in {other for other in choices if packages[other].arch == package.arch} or choices:
                found[choice].add(name)
    return found


def _dpkg_relations() -> Dict[str, Relations]:
    native, found = installed_packages.dpkg_architecture(), {}
    for state, name, arch, provides, wants in _rows(["dpkg-query", "--show", "--showformat", DPKG_FORMAT]):
        if state not in ("not-installed", "config-files"):
            files = DPKG_INFO / f"{name}.list"
            found[_apt_name(name)] = Relations(
                native if arch == "all" else arch,
                files.stat().st_mtime if files.exists() else 0,
                _debian_names(f"{name},{provides}"),
                _debian_names(wants),
            )
    return found


def _debian_names(field: str) -> List[str]:
    return re.findall(r"(?:^|[,|])\s*([^\s,|:(]+)", field)


def _rpm_relations() -> Dict[str, Relations]:
    native = installed_packages.rpm_architecture()
    rows = _rows(["rpm", "--query", "--all", "--queryformat", RPM_FORMAT])
    return {
        installed_packages.rpm_name(name, arch, native): Relations(
            native if arch == "noarch" else arch, int(time), provides.split(), _rpm_names(wants)
        )
        for name, arch, time, provides, wants in rows
    }


def _rpm_names(field: str) -> List[str]:
    """Split rpm's dependencies into names. "(a or b)" also gives "or", which nothing provides."""
    return re.findall(r"[^\s()]+(?:\([^\s()]*\))*", field)


def _rows(query: List[str]) -> Iterator[List[str]]:
    return (line.split("\t") for line in commands.output_of(query, QUERY_SECONDS).splitlines())
