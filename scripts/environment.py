"""Make a Python environment on a machine that may have only Python. Valid Python 3.6, to say so there."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 10)  # that ansible-core 2.16 runs on
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def create(folder: Path, *pip_arguments: str) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"Ansible needs Python 3.10 or newer where it is started, and this is {VERSION}. Name another, "
            "as in PYTHON=python3.11, or set this host up from another machine with INVENTORY=."
        )
    if not importlib.util.find_spec("ensurepip"):
        _install_venv_package()
    _run(sys.executable, "-m", "venv", "--clear", str(folder))
    _run(str(folder / "bin/pip"), "install", "--quiet", "--disable-pip-version-check", *pip_arguments)


def _install_venv_package() -> None:
    """Debian and Ubuntu split it from Python."""
    package = f"python{VERSION}-venv"
    if not shutil.which("apt-get"):
        sys.exit(f"{sys.executable} lacks the ensurepip module. Install it, or name another with PYTHON=.")
    print(f"Installing {package}, which a Python environment needs.", flush=True)
    as_root = ["sudo"] if os.geteuid() else []
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oDPkg::Lock::Timeout=300"]
    # An unreachable third-party source is no reason to stop: the install says what is really missing.
    subprocess.run([*apt, "update"], check=False)
    _run(*apt, "install", "--no-install-recommends", package)


def _run(*argv: str) -> None:
    if subprocess.run(argv, check=False).returncode:
        sys.exit(f"This failed, for the reason above: {' '.join(argv)}")


if __name__ == "__main__":
    create(Path(sys.argv[1]), *sys.argv[2:])
