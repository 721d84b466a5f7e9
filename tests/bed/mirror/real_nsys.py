"""NVIDIA's real nsys, taken from Debian's packages and trimmed to what a CPU capture needs."""

import re
import shutil
import tempfile
from pathlib import Path

from .. import debian
from ..cache import cached
from ..shell import run

SUITES = {"2022.4.2": "bookworm", "2023.4.4": "trixie"}
GPU_AND_NETWORK_PARTS = ("CollectX", "libcupti.so.1[01].[0-7]", "libnvperf*", "*CuBLAS*", "*CuDNN*")
# NVIDIA ships these beside the importer; Debian leaves them to the system. Bookworm's run on both suites.
UNBUNDLED = ("libpfm4", "libssh-4")


def real_nsys(release: str, arch: str) -> Path:
    """Return a folder that holds the release's target-* and host-* folders."""
    return cached(f"nsys-{release}-{arch}", _extract, SUITES[release], arch)


def _extract(folder: Path, suite: str, arch: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        debian.download(scratch, suite, [arch], [f"nsight-systems:{arch}", f"nsight-systems-target:{arch}"])
        for package in [*scratch.glob("*.deb"), *cached("nsys-libraries", _libraries, arch).glob("*.deb")]:
            run("dpkg-deb", "--extract", package, scratch)

        [target] = scratch.glob("usr/lib/*-linux-gnu/nsight-systems/target-*")
        shutil.copytree(target, folder / target.name, ignore=shutil.ignore_patterns(*GPU_AND_NETWORK_PARTS))

        [importer] = scratch.glob("usr/lib/nsight-systems/host-*/QdstrmImporter")
        (folder / importer.parent.name).mkdir()
        _copy_with_libraries(importer, folder / importer.parent.name, [importer.parent, target.parents[1]])


def _libraries(folder: Path, arch: str) -> None:
    debian.download(folder, "bookworm", [arch], [f"{package}:{arch}" for package in UNBUNDLED])


def _copy_with_libraries(binary: Path, destination: Path, search_path: list[Path]) -> None:
    shutil.copy(binary, destination / binary.name)
    for name in re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "--dynamic", binary)):
        found = [folder / name for folder in search_path if (folder / name).exists()]
        if found and not (destination / name).exists():
            _copy_with_libraries(found[0], destination, search_path)
