"""Name the repository files that this collection writes, and find those that somebody has enabled.

They are kept disabled, so that a system upgrade takes nothing, such as a GPU driver, from NVIDIA's
repository.
"""

import configparser
import re
from pathlib import Path
from typing import Callable, Dict, Match, NamedTuple

from . import apt_sources, rpm_repos

HEADER = "# Written by gpulab.profiling."
WHY_DISABLED = "# Off, so that upgrades take nothing from it. Set-up enables it for its own installs only."
OUR_NAME = "gpulab-profiling-{}"
OUR_LIST = f"{apt_sources.PARTS}/{OUR_NAME}.sources"
# These two extend the distribution's own sources, and stay on.
COMPONENTS_LIST = OUR_LIST.format("components")
ARCHITECTURES_LIST = OUR_LIST.format("architectures")


class Format(NamedTuple):
    is_on: Callable[[str], bool]
    entry: str  # a pattern for the text of one repository
    switch: str  # a pattern for its line that says on or off
    off: str


def _repo_is_on(text: str) -> bool:
    try:
        return bool(rpm_repos.enabled(text))
    except configparser.Error:  # nor can the package manager read it
        return False


DEB822 = Format(
    lambda text: bool(apt_sources.entries({OUR_LIST: text})),
    entry=r"(?m)^[^#\s].*\n?(?:^.*\S.*\n?)*",
    switch=r"(?im)^enabled[ \t]*:.*",
    off="Enabled: no",
)
REPO = Format(
    _repo_is_on, entry=r"(?m)^\[.*\n?(?:^(?!\[).*\n?)*", switch=r"(?m)^enabled[ \t]*=.*", off="enabled=0"
)
FORMATS = {
    f"/etc/apt/{OUR_LIST}": DEB822,
    f"{rpm_repos.DNF_FOLDER}/{OUR_NAME}.repo": REPO,
    f"{rpm_repos.ZYPPER_FOLDER}/{OUR_NAME}.repo": REPO,
}


def enabled_files(root: Path) -> Dict[Path, bytes]:
    """Return our repository files that are enabled, each with the content that disables it again."""
    found = {}
    for template, kind in FORMATS.items():
        for path in sorted(root.glob(template.format("*").lstrip("/"))):
            if path.is_file() and not str(path).endswith((COMPONENTS_LIST, ARCHITECTURES_LIST)):
                text = path.read_bytes().decode(errors="surrogateescape")
                if kind.is_on(text):
                    found[path] = apt_sources.encode(_switched_off(text, kind))
    return found


def _switched_off(text: str, kind: Format) -> str:
    """Disable every repository in the text. Other edits, such as a new address, are kept."""

    def switch_off(entry: Match[str]) -> str:
        changed, count = re.subn(kind.switch, kind.off, entry.group())
        return changed if count else f"{changed.rstrip()}\n{kind.off}\n"

    return re.sub(kind.entry, switch_off, text)
