"""What Debian lacks, from conda-forge, and environments with other releases of ansible-core."""

import shutil
import sys
from pathlib import Path

from .cache import ROOT, cached
from .shell import BedError, run

# Each core, and the Python that it needs if the development environment's will not do.
CORES = {"2.16": None, "2.22": "3.13"}
NEWEST_CORE = "2.22"


def conda_python(version: str, prefix: str | None = None) -> Path:
    """Return a Python installation that works where it is, or else once copied to `prefix`."""
    return (
        cached(f"python-{version}", _create, f"python={version}.*=*_cp*", prefix) / "environment"
    )  # not PyPy


def conda_package(name: str, version: str, prefix: str) -> Path:
    return cached(name, _create, f"{name}={version}", prefix) / "environment"


def ansible_core(version: str) -> Path:
    """Return a Python environment with that release of ansible-core."""
    return cached(f"ansible-core-{version}", _create_core, version)


def environment_with(requirement: str) -> Path:
    """Return a Python environment for a tool whose dependencies could clash with the locked ones."""
    return cached(requirement.partition("~")[0], _create_environment, sys.executable, requirement)


def _create(folder: Path, package: str, prefix: str | None) -> None:
    if not shutil.which("micromamba"):
        raise BedError(f"{package} comes from conda-forge: put micromamba on PATH")
    run(
        *("micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge"),
        *(f"--root-prefix={ROOT / 'micromamba'}", f"--prefix={folder / 'environment'}"),
        *([f"--relocate-prefix={prefix}"] if prefix else []),
        package,
    )


def _create_core(folder: Path, version: str) -> None:
    python = conda_python(CORES[version]) / "bin/python" if CORES[version] else sys.executable
    _create_environment(folder, python, f"ansible-core~={version}.0")


def _create_environment(folder: Path, python: Path | str, requirement: str) -> None:
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", requirement)
