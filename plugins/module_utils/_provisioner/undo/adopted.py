"""Find the packages that we installed and that others have come to want, so that removal spares them."""

import fnmatch
import re
from pathlib import Path
from typing import Dict, List, Sequence, Set

from ..packages import command_log, reverse_dependencies
from ..readers import installed_packages
from ..readers.system import package_manager
from ..types.ledger import Record

ASKED_FOR = "somebody has asked for it since"
CANNOT_TELL = "the host cannot show whether somebody has asked for it since; remove it yourself if not"
# To take these away is what a removal is run for, so doubt does not keep one.
NVIDIA_PACKAGE = re.compile(r"nsight-|cuda-|nvidia-|libcupti")


def by_name(entries: Sequence[Record], folder: Path) -> Dict[str, str]:
    """Return why each package stays that somebody has asked for, or may have without leaving a trace."""
    marked = reverse_dependencies.marked_manual(folder)
    installations = reverse_dependencies.last_installations()
    folders = {entry["name"]: entry["details"]["work_folder"] for entry in entries}
    requests = command_log.requests_since(set(filter(None, folders.values())))
    packages, manager = reverse_dependencies.relations(), package_manager()

    def is_our_mark(entry: Record) -> bool:
        last = installations.get(entry["name"])
        if last and (last.by_name or not last.by_us):
            return last.by_us
        return not entry["details"]["automatic"]

    def is_in_log(name: str) -> bool:
        names = [name, *(packages[name].provides if name in packages else ())]
        return any(_stands_for(word, names) for word in requests.get(folders[name], ()))

    def request_would_show(name: str) -> bool:
        return name not in marked if manager == "apt" else folders[name] in requests

    # dnf also takes a file's path for its package.
    paths = sorted({word for words in requests.values() for word in words if word.startswith("/")})
    by_path = set(installed_packages.owners(manager, paths).values()) if manager == "dnf" else set()
    reasons = {}
    for entry in entries:
        name = entry["name"]
        if (name in marked and not is_our_mark(entry)) or is_in_log(name) or name in by_path:
            reasons[name] = ASKED_FOR
        elif not request_would_show(name) and not NVIDIA_PACKAGE.match(name):
            reasons[name] = CANNOT_TELL
    return reasons


def _stands_for(word: str, names: Sequence[str]) -> bool:
    """Say whether a command's word is a glob for one of the names, or one with a version or architecture."""
    suffix = r"([=<>/:]|-\d|\.(x86_64|aarch64|ppc64le|noarch)$)"
    return any(fnmatch.fnmatchcase(name, word) or re.match(re.escape(name) + suffix, word) for name in names)


def by_packages(entries: Sequence[Record]) -> Dict[str, Set[str]]:
    """Map each package to those that depend on or recommend it, but for those that did without it before."""
    packages = reverse_dependencies.relations()
    wanted_by = reverse_dependencies.wanted_by(packages)
    present = [entry for entry in entries if entry["name"] in packages]
    began = min((packages[entry["name"]].installed_at for entry in present), default=0)
    # All there is to go by for an entry without "wanted_by", as when its install was cut off.
    older = [name for name, package in packages.items() if package.installed_at < began]
    reinstalled = {name for name, last in reverse_dependencies.last_installations().items() if not last.by_us}

    def earlier_users(entry: Record) -> List[str]:
        return [] if entry["name"] in reinstalled else list(entry["details"].get("wanted_by", older))

    return {entry["name"]: wanted_by[entry["name"]].difference(earlier_users(entry)) for entry in present}
