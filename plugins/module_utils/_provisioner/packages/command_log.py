"""Read from the package manager's log what people have told it to install since our own install.

Removal must spare those packages, and the log is often the only sign: dnf and zypper change no mark when
asked for a package that is there, and apt changes none when that request is an upgrade.
"""

import re
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Set

from ..._common import commands
from ..readers.system import package_manager
from . import reverse_dependencies, rpm_repos, scratch
from .manager import QUERY_SECONDS

UNPACKERS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}
COMMAND = re.compile(r"(?m)(?:^Commandline:| DDEBUG Command:| =====(?= ')) (.*)")
INSTALL = re.compile(r"in|(re|local)?install(-n\w*)?|rei")


def requests_since(folders: Set[str]) -> Dict[str, Set[str]]:
    """Return the arguments of other people's install commands that came after each install of ours.

    Ours are known by the name of their temporary folder. One is left out if the log does not reach back to
    it.
    """
    found: Dict[str, Set[str]] = {}
    words: Set[str] = set()
    for command in _newest_first() if folders else ():
        if f"/{scratch.PREFIX}" not in command:
            words.update(_targets(command))
        found.update({folder: set(words) for folder in folders - set(found) if f"/{folder}/" in command})
        if len(found) == len(folders):
            break
    return found


def _targets(command: str) -> List[str]:
    words = [word.strip("'") for word in command.split()]
    verb = next((at for at, word in enumerate(words) if INSTALL.fullmatch(word)), len(words))
    return [] if "--only-upgrade" in words else words[verb + 1 :]


def _newest_first() -> Iterator[str]:
    log = _log()
    with_rotated = [path for path in log.parent.glob(f"{log.name}*") if path.is_file()]
    for path in sorted(with_rotated, key=lambda path: (path == log, path.stat().st_mtime), reverse=True):
        text = _read(path)
        if text is None:
            return  # what is older would hide the gap
        yield from reversed(COMMAND.findall(text))


def _log() -> Path:
    manager = package_manager()
    if manager == "dnf":
        return Path(rpm_repos.dnf_defaults().get("logdir", "/var/log"), "dnf.log")
    return Path(reverse_dependencies.APT_HISTORY if manager == "apt" else "/var/log/zypper.log")


def _read(path: Path) -> Optional[str]:
    """Return a log's text, or None if it cannot be unpacked."""
    if path.suffix not in UNPACKERS:
        return path.read_text("utf-8", "replace")
    output = commands.run([UNPACKERS[path.suffix], "-dc", str(path)], QUERY_SECONDS)
    return output.stdout if output.status == 0 else None
