"""Finish an install of this collection's that was interrupted, as apt refuses to work until dpkg is done."""

import contextlib
import os
import stat
from pathlib import Path
from typing import Iterator

from ..._common import commands
from ..._common.errors import Failure
from ..name_lists import short_list
from ..readers import installed_packages
from ..readers.system import package_manager
from ..state.ledger import Ledger
from ..state.store import make_folder
from .apt_state import unattended_environment
from .manager import INSTALL_SECONDS

JOURNAL = Path("/var/lib/dpkg/updates")
# No package of the system's owns these, so dpkg deletes them with the last of NVIDIA's.
STANDARD_FOLDERS = ("/opt", "/usr/local", "/usr/local/bin", "/usr/local/lib")


@contextlib.contextmanager
def standard_folders_kept() -> Iterator[None]:
    """Make the standard folders again, with their owner and mode, if dpkg deletes them inside the block."""
    folders = [(path, path.stat()) for path in map(Path, STANDARD_FOLDERS) if path.is_dir()]
    try:
        yield
    finally:
        for path, status in folders:
            if not path.exists():
                make_folder(path, stat.S_IMODE(status.st_mode))
                os.chown(str(path), status.st_uid, status.st_gid)


def refuse_others_unfinished() -> None:
    """Fail on somebody else's unfinished package: an install would configure it, and it may be a driver."""
    ours = {entry["name"] for entry in Ledger().entries("package")}
    others = [name for name in installed_packages.unfinished(package_manager()) if name not in ours]
    if others:
        raise Failure(
            f"dpkg has not finished with {short_list(others)}, which set-up did not install",
            cause="dpkg_interrupted",
        )


def is_needed() -> bool:
    """Say whether dpkg was interrupted. Entries in its journal stop apt even if every package is whole."""
    manager = package_manager()
    return manager == "apt" and bool(installed_packages.unfinished(manager) or any(JOURNAL.glob("[0-9]*")))


def repair() -> None:
    """Configure the unfinished packages. One of ours that fails is removed, to be installed afresh."""
    refuse_others_unfinished()
    _dpkg("--configure", "--pending")
    added = {entry["name"] for entry in Ledger().entries("package") if entry["before"] is None}
    hopeless = [name for name in installed_packages.unfinished("apt") if name in added]
    if hopeless:
        # A foreign libgcc is "protected", which dpkg knows from 1.20.
        known = commands.run(["dpkg", "--force-help"]).stdout
        force = [f"--force-{name}" for name in ("remove-reinstreq", "remove-protected") if name in known]
        with standard_folders_kept():
            _dpkg(*force, "--remove", *hopeless)
    output = _dpkg("--configure", "--pending")
    left = installed_packages.unfinished("apt")
    if left:
        raise Failure(
            f"dpkg cannot finish with {short_list(left)}: {output.problem}", cause="dpkg_interrupted"
        )


def _dpkg(*arguments: str) -> commands.Output:
    return commands.run(["dpkg", "--force-confold", *arguments], INSTALL_SECONDS, unattended_environment())
