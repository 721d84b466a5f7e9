"""Find a package's programs and libraries that are gone or altered, by the package manager's checksums."""

import glob
import os
import re
from pathlib import PurePosixPath
from typing import Collection, List, Optional, Tuple

from ..._common import commands
from ..._common.files import read_text

VERIFY_SECONDS = 300
# A settings file that somebody has edited is no damage, and a repair for it would undo the edit.
PROGRAM_OR_LIBRARY = re.compile(r"/(?:[^./]+|[^/]+\.bin|[^/]+\.so(?:\.\d+)*)$")
# Documentation is often left out on purpose, as in container images.
DOCUMENTATION = re.compile(r"^/usr/share/|/(docs?|documentation|samples)/")
# dpkg copies rpm's format: "missing", or nine marks of which the third is the checksum's.
ALTERED = re.compile(r"^(?:missing +|..5\S{6} +)(/.+)$", re.MULTILINE)


def of_package(manager: Optional[str], package: str) -> List[str]:
    """List the damaged programs and libraries. This reads every file of the package."""
    verify = ["dpkg", "--verify"] if manager == "apt" else ["rpm", "--verify", "--nodeps", "--noscripts"]
    altered = ALTERED.findall(commands.run([*verify, package], VERIFY_SECONDS).stdout)
    return sorted(path for path in altered if is_program(path))


def in_folders(manager: Optional[str], package: str, folders: Collection[str], *, fails: bool) -> List[str]:
    """List the damaged programs and libraries in ``folders``, which are globs.

    Checksums take seconds, so they are compared only if the tool ``fails``, or a file is gone or was written.
    """
    installed_at, files = _record_of(manager, package)
    parents = {os.path.dirname(path) for path in files}
    wanted = {parent for parent in parents if any(map(PurePosixPath(parent).match, folders))}
    watched = {path for path in files if os.path.dirname(path) in wanted and is_program(path)}
    if fails or any(_is_gone_or_newer(path, installed_at) for path in watched):
        return [path for path in of_package(manager, package) if path in watched]
    return []


def is_program(path: str) -> bool:
    """Whether the path looks like a program or a library: the files whose damage stops a tool."""
    return bool(PROGRAM_OR_LIBRARY.search(path)) and not DOCUMENTATION.search(path)


def _is_gone_or_newer(path: str, moment: float) -> bool:
    return not os.path.lexists(path) or (os.path.isfile(path) and os.lstat(path).st_mtime > moment)


def _record_of(manager: Optional[str], package: str) -> Tuple[float, List[str]]:
    """Return when the package was installed, and its files."""
    if manager != "apt":
        query = ["rpm", "--query", "--queryformat", "%{INSTALLTIME}\n[%{FILENAMES}\n]", package]
        installed_at, *files = commands.output_of(query).splitlines()
        return float(installed_at), files
    stem = glob.escape(f"/var/lib/dpkg/info/{package}")
    lists = glob.glob(f"{stem}.list") + glob.glob(f"{stem}:*.list")
    return min(map(os.path.getmtime, lists), default=0), "".join(map(read_text, lists)).splitlines()
