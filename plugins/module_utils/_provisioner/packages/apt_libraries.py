"""Find the Debian package that holds a shared library. Unlike rpms, debs do not declare their libraries."""

import difflib
import os
import re
from pathlib import Path
from typing import Dict, Iterable, List, Sequence

from ..._common import commands
from .apt_state import AptState
from .manager import QUERY_SECONDS, REFRESH_SECONDS

MAX_GUESSES = 3
# As apt-file asks for them. Debian has an index for each component, and Ubuntu one for the whole suite.
CONTENTS_TARGETS = {
    "Contents-deb": {"MetaKey": "$(COMPONENT)/Contents-{}", "flatMetaKey": "Contents-{}"},
    "Contents-deb-legacy": {"MetaKey": "Contents-{}", "Fallback-Of": "Contents-deb"},
}
LIBRARY_FOLDER = r"(?:usr/)?lib(?:64)?/(?:\w+-linux-gnu/)?"


def library_packages(state: AptState, libraries: Sequence[str]) -> Dict[str, str]:
    """Map each library to its package. Likely names are tried first, as Contents indexes are 10 to 300 MB."""
    names = state.output_of("apt-cache", "pkgnames").split()
    found: Dict[str, str] = {}
    opened = set()

    def look_into(packages: Iterable[str], library: str) -> None:
        for package in packages:
            if library not in found and package not in opened:
                opened.add(package)
                held = _libraries_in(state, package)
                found.update({name: package for name in libraries if name in held and name not in found})

    for library in libraries:
        look_into(likely_names(library, names), library)
    lacking = [library for library in libraries if library not in found]
    if not state.lists:  # a bundle has no index of files, and few packages
        for library in lacking:
            look_into((os.path.basename(path).partition("_")[0] for path in state.local_packages), library)
    elif lacking:
        found.update(parse_contents(_contents(state, lacking), lacking))
    return found


def likely_names(library: str, names: Sequence[str]) -> List[str]:
    # Many packages got the suffix t64 when time became 64 bits wide.
    related = {name.replace("t64", ""): name for name in names if name.startswith(library[:4].lower())}
    closest = difflib.get_close_matches(_name_by_policy(library), related, MAX_GUESSES, cutoff=0.8)
    return [related[name] for name in closest]


def _name_by_policy(library: str) -> str:
    """Name a library's package by Debian Policy 8.1. Many keep only roughly to it, such as libglib2.0-0."""
    stem, _so, version = library.lower().replace("_", "-").partition(".so")
    version = version.lstrip(".")
    return f"{stem}-{version}" if version and stem[-1].isdigit() else stem + version


def _libraries_in(state: AptState, package: str) -> List[str]:
    """Download a package, and list the files in its library folders."""
    folder = state.folder / "guesses" / package
    folder.mkdir(parents=True)
    state.run("apt-get", "download", package, cwd=str(folder))
    listings = [commands.run(["dpkg-deb", "--contents", str(deb)], QUERY_SECONDS) for deb in folder.iterdir()]
    # A folder further down is allowed: a package may bring it onto the loader's path.
    return re.findall(
        r" \./(?:usr/)?lib(?:64)?/(?:\S+/)?([^/\s]+)", "".join(found.stdout for found in listings)
    )


def _contents(state: AptState, libraries: Sequence[str]) -> str:
    """Download the Contents indexes, which list all files, and return the lines that name the libraries."""
    usual = {"Identifier": "Contents-deb", "ShortDescription": "Contents", "Description": "Contents"}
    usual.update(flatDescription="Contents", KeepCompressed="true", PDiffs="false")
    options = [
        f"-oAcquire::IndexTargets::deb::{target}::{name}={value.format(state.architectures[0])}"
        for target, own in CONTENTS_TARGETS.items()
        for name, value in {**usual, **own}.items()
    ]
    state.run("apt-get", *options, "update", timeout=REFRESH_SECONDS)  # many repositories have none
    query = ("indextargets", "--format", "$(FILENAME)", "Identifier: Contents-deb")
    files = [file for file in state.output_of("apt-get", *options, *query).split() if Path(file).exists()]
    if not files:
        return ""
    search = 'patterns=$1; shift; /usr/lib/apt/apt-helper cat-file "$@" | grep -aF -e "$patterns"'
    patterns = "\n".join(f"/{library}" for library in libraries)
    return commands.run(["sh", "-c", search, "sh", patterns, *files], REFRESH_SECONDS).stdout


def parse_contents(lines: str, libraries: Sequence[str]) -> Dict[str, str]:
    """Map each library to its package, from lines such as ``usr/lib/libz.so.1  libs/zlib1g``."""
    found = {}
    for library in libraries:
        listed = re.findall(rf"(?m)^(?:\./)?{LIBRARY_FOLDER}{re.escape(library)}\s+(\S+)$", lines)
        packages = {place.rpartition("/")[2] for places in listed for place in places.split(",")}
        for package in difflib.get_close_matches(_name_by_policy(library), packages, 1, cutoff=0):
            found[library] = package
    return found
