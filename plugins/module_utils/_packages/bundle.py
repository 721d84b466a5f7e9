"""A bundle is one platform's packages in a flat tar file, so that it crosses SSH in one piece."""

import hashlib
import os
import shutil
import tarfile
from pathlib import Path
from typing import Dict, List, Sequence

from .manager import Manager


def pack(manager: Manager, specs: Sequence[str], destination: str) -> Dict[str, str]:
    """Returns each package's checksum."""
    downloads = manager.folder / "downloads"
    downloads.mkdir()
    manager.download(specs, downloads)
    packages = sorted(downloads.iterdir())
    with tarfile.open(destination, "w") as bundle:
        for package in packages:
            bundle.add(str(package), package.name)
    return {package.name: hashlib.sha256(package.read_bytes()).hexdigest() for package in packages}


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
