"""Pack and unpack a bundle: a flat tar file of packages and all that they need, for offline hosts."""

import glob
import hashlib
import os
import shutil
import tarfile
from pathlib import Path
from typing import Dict, List, Sequence, Set

from ..._common import commands, elf
from ..._common.catalog import LAYOUTS
from ..packages import rpm_files
from ..packages.manager import QUERY_SECONDS, Manager
from ..readers import tools
from ..readers.libraries import DRIVER_LIBRARY


def pack(manager: Manager, specs: Sequence[str], destination: str) -> Dict[str, str]:
    """Download the packages into a tar file, and return each one's checksum."""
    downloads = manager.folder / "downloads"
    downloads.mkdir()
    manager.download(specs, downloads)
    providers = manager.library_packages(_missing_libraries(downloads, manager.folder / "unpacked"))
    if providers:
        manager.download(sorted(set(providers.values())), downloads)
    packages = sorted(downloads.iterdir())
    with tarfile.open(destination, "w") as bundle:
        for package in packages:
            bundle.add(str(package), package.name)
    return {package.name: hashlib.sha256(package.read_bytes()).hexdigest() for package in packages}


def _missing_libraries(downloads: Path, tree: Path) -> List[str]:
    """Unpack the packages into ``tree``, and name the shared libraries that their tools need and lack.

    NVIDIA's packages do not depend on all that they need, and an offline host cannot ask later.
    """
    tree.mkdir(0o700)
    for package in downloads.glob("*.deb"):
        commands.output_of(["dpkg-deb", "--extract", str(package), str(tree)], QUERY_SECONDS)
    for package in downloads.glob("*.rpm"):
        rpm_files.extract(package, tree)
    held = {path.name: str(path) for path in tree.rglob("*.so*")}
    waiting = [
        program
        for layout in LAYOUTS.values()
        for place in layout.places
        for path in glob.glob(glob.escape(str(tree)) + place)
        for program in tools.programs_of(layout, path, with_helper=True)
    ]
    needed: Set[str] = set()
    while waiting:
        new = set(elf.needed(waiting.pop())) - needed
        needed |= new
        waiting += [held[name] for name in new if name in held and elf.identify(held[name]) == elf.native()]
    return sorted(name for name in needed - set(held) if not DRIVER_LIBRARY.match(name))


def unpack(path: str, destination: Path) -> List[str]:
    """Extract a bundle and return its files. The members' folders, owners and links are never used."""
    destination.mkdir()
    with tarfile.open(path) as bundle:
        for member in bundle:
            content = bundle.extractfile(member) if member.isfile() else None
            if content:
                with open(destination / os.path.basename(member.name), "wb") as package:
                    shutil.copyfileobj(content, package)
    return sorted(map(str, destination.iterdir()))
