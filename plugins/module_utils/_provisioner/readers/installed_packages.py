"""Ask dpkg or rpm which packages are installed, held or half installed, and which package owns a file."""

import fnmatch
import functools
import re
from typing import Dict, List, NamedTuple, Optional, Sequence, Set

from ..._common import commands
from ..._common.files import read_text
from . import rpm_locks

DPKG_FORMAT = "${db:Status-Status}\t${binary:Package}\t${Version}\t${db:Status-Want}\n"
DPKG_QUERY = ("dpkg-query", "--show", "--showformat", DPKG_FORMAT)
# Somebody's broken source list then does not matter, and no cache is written.
NO_SOURCES = [
    f"-o{option}"
    for option in (
        "Dir::Etc::SourceList=/dev/null",
        "Dir::Etc::SourceParts=/dev/null",
        "Dir::Cache::pkgcache=",
        "Dir::Cache::srcpkgcache=",
        "APT::Default-Release=",  # apt refuses one that no source has
    )
]
RPM_FOLDERS = ("/var/lib/rpm", "/usr/lib/sysimage/rpm")
# One of these changes with any package, its state or its hold. A folder changes as files in it are replaced.
DATABASES = (
    *("/var/lib/dpkg/status", "/var/lib/dpkg/updates", "/var/lib/dpkg/diversions"),
    *(f"{folder}/{name}" for folder in RPM_FOLDERS for name in ("rpmdb.sqlite", "Packages", "Packages.db")),
    *(str(rpm_locks.DNF_LOCKS), str(rpm_locks.ZYPPER_LOCKS)),
)
UNFINISHED = ("half-installed", "unpacked", "half-configured")
RPM_FORMAT = "%{NAME}\t%{VERSION}-%{RELEASE}\t%{ARCH}\n"


class Package(NamedTuple):
    version: str
    held: bool


def packages(manager: Optional[str]) -> Dict[str, Package]:
    if manager == "apt":
        return {
            name: Package(version, want == "hold")
            for state, name, version, want in _rows(DPKG_QUERY)
            if state not in ("not-installed", "config-files")
        }
    return rpm_packages() if manager else {}


@functools.lru_cache(maxsize=None)
def dpkg_architecture() -> str:
    return commands.output_of(["dpkg", "--print-architecture"]).strip()


def dpkg_states() -> Dict[str, str]:
    """Map each package to dpkg's state for it. As in apt, a name carries only a foreign architecture."""
    native = dpkg_architecture()
    return {re.sub(f":{native}$", "", name): state for state, name, _version, _want in _rows(DPKG_QUERY)}


def automatic() -> Set[str]:
    """List the packages that apt keeps only because something else needs them."""
    return set(commands.output_of(["apt-mark", *NO_SOURCES, "showauto"], 60).split())


def unfinished(manager: Optional[str]) -> List[str]:
    """List the packages that dpkg began and did not finish. rpm keeps no such state."""
    states = dpkg_states() if manager == "apt" else {}
    return sorted(name for name, state in states.items() if state in UNFINISHED)


def rpm_packages() -> Dict[str, Package]:
    held = rpm_locks.held_names(read_text(rpm_locks.DNF_LOCKS), read_text(rpm_locks.ZYPPER_LOCKS))
    native = rpm_architecture()
    return {
        rpm_name(name, arch, native): Package(version, any(fnmatch.fnmatchcase(name, glob) for glob in held))
        for name, version, arch in _rows(["rpm", "--query", "--all", "--queryformat", RPM_FORMAT])
        if name != "gpg-pubkey"
    }


def rpm_architecture() -> str:
    return commands.run(["rpm", "--eval", "%{_arch}"]).stdout.strip()


def rpm_name(name: str, arch: str, native: str) -> str:
    """Add a foreign architecture to the name, so that glibc.i686 is never taken for the host's glibc."""
    return name if arch in (native, "noarch") else f"{name}.{arch}"


def _rows(query: Sequence[str]) -> List[List[str]]:
    return [line.split("\t") for line in commands.run(query, 60).stdout.splitlines() if "\t" in line]


def owners(manager: Optional[str], paths: Sequence[str]) -> Dict[str, str]:
    """Map each path that belongs to a package to that package."""
    if not paths or not manager:
        return {}
    if manager == "apt":
        listing = commands.run(["dpkg-query", "--search", *paths], 60).stdout
        return {path: name for name, path in re.findall(r"^([^\s:,]+)\S*: (/.+)$", listing, re.MULTILINE)}
    answers = {
        path: commands.run(["rpm", "--query", "--queryformat", "%{NAME}", "--file", path]) for path in paths
    }
    return {path: answer.stdout for path, answer in answers.items() if answer.status == 0}
