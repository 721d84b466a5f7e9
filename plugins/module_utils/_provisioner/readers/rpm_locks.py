"""Parse the version locks of dnf's versionlock plugin and of zypper, so that set-up respects them."""

import fnmatch
import re
from typing import List, NamedTuple, Sequence

DNF_LOCKS = "/etc/dnf/plugins/versionlock.list"
ZYPPER_LOCKS = "/etc/zypp/locks"
# The plugin writes name-epoch:version-release.*; yum wrote the epoch first, and --raw writes any pattern.
DNF_LOCK = re.compile(
    r"(?P<excludes>!)?(?:\d+:)?(?P<name>[^:]+?)"
    r"(?:-(?:\d+:)?(?P<version>\d[^-:]*(?:-[^-:]+?)?))?"
    r"(?:\.(?:\*|noarch|x86_64|aarch64|ppc64le))?"
)


class DnfLock(NamedTuple):
    name: str  # a glob
    version: str  # a glob for version-release
    excludes: bool  # forbids this version, not all others


def dnf_locks(text: str) -> List[DnfLock]:
    lines = [line.strip() for line in text.splitlines() if not line.startswith("#")]
    return [
        DnfLock(lock["name"], _with_release(lock["version"] or "*"), bool(lock["excludes"]))
        for lock in filter(None, map(DNF_LOCK.fullmatch, lines))
    ]


def _with_release(version: str) -> str:
    return version if "-" in version else f"{version}-*"


def dnf_allows(locks: Sequence[DnfLock], name: str, version: str) -> bool:
    named = [lock for lock in locks if fnmatch.fnmatchcase(name, lock.name)]
    matching = [lock for lock in named if fnmatch.fnmatchcase(version, lock.version)]
    if any(lock.excludes for lock in matching):
        return False
    return bool(matching) or all(lock.excludes for lock in named)


def held_names(dnf_text: str, zypper_text: str) -> List[str]:
    """Return globs for the packages that must stay as they are."""
    held = [lock.name for lock in dnf_locks(dnf_text) if not lock.excludes]
    for stanza in re.split(r"\n\s*\n", zypper_text):
        fields = dict(re.findall(r"^(\w+):[ \t]*(.*\S)", stanza, re.MULTILINE))
        # A lock on one repository or on a range of versions only narrows the choice.
        if fields.get("type", "package") == "package" and not {"repo", "version"} & set(fields):
            held += fields.get("solvable_name", "").split()
    return held
