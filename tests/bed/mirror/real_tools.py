"""NVIDIA's real programs, from conda-forge and from Debian, trimmed so that they install quickly."""

import re
import shutil
import tempfile
from pathlib import Path

from .. import conda, debian
from ..cache import cached
from ..shell import run

# Each Nsight Compute holds an nsys, which prints the same release.
CONDA_RELEASES = ("2025.1.1", "2026.1.0")
DEBIAN_SUITES = {"2022.4.2": "bookworm", "2023.4.4": "trixie"}
NSYS_RELEASES = (*DEBIAN_SUITES, *CONDA_RELEASES)
# What only `nsys stats` needs.
NSYS_PYTHON = ("python", "sqlite3", "libsqlite3*")
# What a proof on the CPU does not need.
NSYS_EXTRAS = (
    *("CollectX", "eBPF", "plugins", "samples", "CudaGpuInfoDumper", *NSYS_PYTHON),
    *("libcupti.so.1[01].[0-7]", "libnvperf*", "*CuBLAS*", "*CuDNN*", "*MPI*", "*NCCL*", "*SHMEM*", "*UCP*"),
)
# NVIDIA ships these beside the importer; Debian leaves them to the system. Bookworm's run on both suites.
UNBUNDLED = ("libpfm4", "libssh-4")
TOOLKIT_PARTS = {
    "gdb": ("cuda-gdb", "bin/cuda-gdb*"),
    "sanitizer": ("cuda-sanitizer-api", "compute-sanitizer/*"),
    "cupti": ("cuda-cupti", "targets/x86_64-linux/lib/libcupti.so*"),
}


def nsys(release: str, arch: str) -> Path:
    """Return a folder that holds the release's target-* and host-* folders."""
    if release in CONDA_RELEASES:
        return _nsight_compute(release) / "nsys"
    return cached(f"nsys-{release}-{arch}", _from_debian, DEBIAN_SUITES[release], arch)


def nsys_with_stats(release: str) -> Path:
    """Return the same, with the Python that runs the reports of `nsys stats`."""
    return _nsight_compute(release) / "nsys-with-stats"


def whole_nsys(release: str) -> Path:
    """Return the same with nothing trimmed from the target folder. Like NVIDIA's CLI, it has no GUI."""
    return cached(f"whole-nsys-{release}", _whole_nsys, release, nsys(release, "amd64"))


def _whole_nsys(folder: Path, release: str, trimmed: Path) -> None:
    shutil.copytree(trimmed / "host-linux-x64", folder / "host-linux-x64")
    with conda.files_of(f"nsight-compute {release}.*") as files:
        [target] = files.glob("nsight-compute*/host/target-linux-x64")
        shutil.copytree(target, folder / target.name, symlinks=True)
    run("chmod", "-R", "go-w", folder)


def ncu(release: str) -> Path:
    """Return a folder that holds the script ncu, and what that starts."""
    return _nsight_compute(release) / "ncu"


def toolkit_part(part: str, cuda: str) -> Path:
    """Return a folder that holds its files, where they lie below a toolkit's own folder."""
    return cached(f"cuda-{part}-{cuda}", _from_toolkit, *TOOLKIT_PARTS[part], cuda)


def _nsight_compute(release: str) -> Path:
    return cached(f"nsight-compute-{release}", _from_nsight_compute, release)


def _from_nsight_compute(folder: Path, release: str) -> None:
    with conda.files_of(f"nsight-compute {release}.*") as files:
        [top] = files.glob("nsight-compute*")
        _copy_target(top / "host/target-linux-x64", folder / "nsys")
        [importer] = top.glob("host/linux-desktop-*/QdstrmImporter")
        _copy_with_libraries(importer, folder / "nsys/host-linux-x64", [importer.parent])
        run("cp", "--archive", "--link", folder / "nsys", folder / "nsys-with-stats")
        parts = [part for name in NSYS_PYTHON for part in top.glob(f"host/target-linux-x64/{name}")]
        run("cp", "--recursive", *parts, folder / "nsys-with-stats/target-linux-x64")

        [program] = top.glob("target/*-x64/ncu")
        shutil.copytree(top / "sections", folder / "ncu/sections")
        shutil.copytree(program.parent, folder / "ncu/target" / program.parent.name)
        shutil.copy(top / "ncu", folder / "ncu")
    run("chmod", "-R", "go-w", folder)


def _from_toolkit(folder: Path, package: str, pattern: str, cuda: str) -> None:
    with conda.files_of(f"{package} {cuda}.*") as files:
        for file in files.glob(pattern):
            run("cp", "--parents", "--recursive", file.relative_to(files), folder, cwd=files)
    run("chmod", "-R", "go-w", folder)


def _from_debian(folder: Path, suite: str, arch: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        debian.download(scratch, suite, [arch], [f"nsight-systems:{arch}", f"nsight-systems-target:{arch}"])
        for package in [*scratch.glob("*.deb"), *cached("nsys-libraries", _libraries, arch).glob("*.deb")]:
            run("dpkg-deb", "--extract", package, scratch)

        [target] = scratch.glob("usr/lib/*-linux-gnu/nsight-systems/target-*")
        _copy_target(target, folder)
        [importer] = scratch.glob("usr/lib/nsight-systems/host-*/QdstrmImporter")
        _copy_with_libraries(importer, folder / importer.parent.name, [importer.parent, target.parents[1]])


def _libraries(folder: Path, arch: str) -> None:
    debian.download(folder, "bookworm", [arch], [f"{package}:{arch}" for package in UNBUNDLED])


def _copy_target(target: Path, parent: Path) -> None:
    shutil.copytree(target, parent / target.name, ignore=shutil.ignore_patterns(*NSYS_EXTRAS))


def _copy_with_libraries(binary: Path, destination: Path, search_path: list[Path]) -> None:
    destination.mkdir(exist_ok=True)
    shutil.copy(binary, destination / binary.name)
    for name in re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "--dynamic", binary)):
        found = [folder / name for folder in search_path if (folder / name).exists()]
        if found and not (destination / name).exists():
            _copy_with_libraries(found[0], destination, search_path)
