"""A bundle is one platform's packages in a flat tar file, so that it crosses SSH in one piece."""

import hashlib
import os
import shutil
import tarfile
from pathlib import Path
from typing import Dict, List, Sequence

from ..._common import commands
from ..packages import rpm_files
from ..packages.manager import QUERY_SECONDS, Manager
from . import libraries


def pack(manager: Manager, specs: Sequence[str], destination: str) -> Dict[str, str]:
    """Returns each package's checksum."""
    downloads = manager.folder / "downloads"
    downloads.mkdir()
    manager.download(specs, downloads)
    holders = manager.holders(_undeclared_libraries(manager, downloads))
    if holders:
        manager.download(sorted(set(holders.values())), downloads)
    packages = sorted(downloads.iterdir())
    with tarfile.open(destination, "w") as bundle:
        for package in packages:
            bundle.add(str(package), package.name)
    return {package.name: hashlib.sha256(package.read_bytes()).hexdigest() for package in packages}


def _undeclared_libraries(manager: Manager, downloads: Path) -> List[str]:
    """NVIDIA's packages do not depend on all that they need, and an offline host cannot ask later."""
    tree = manager.folder / "unpacked"
    tree.mkdir(0o700)
    for package in downloads.glob("*.deb"):
        commands.output_of(["dpkg-deb", "--extract", str(package), str(tree)], QUERY_SECONDS)
    for package in downloads.glob("*.rpm"):
        rpm_files.extract(package, tree)
    return libraries.lacking_in(tree)


def unpack(path: str, destination: Path) -> List[str]:
    """Only the members' content is used, never their folders, owners or links."""
    destination.mkdir()
    with tarfile.open(path) as bundle:
        for member in bundle:
            content = bundle.extractfile(member) if member.isfile() else None
            if content:
                with open(destination / os.path.basename(member.name), "wb") as package:
                    shutil.copyfileobj(content, package)
    return sorted(map(str, destination.iterdir()))
