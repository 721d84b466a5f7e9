"""End what dpkg was doing when a run of ours was cut off."""

import contextlib
import os
import stat
from pathlib import Path
from typing import Iterator, List

from ..._common import commands
from ..._common.errors import DpkgInterrupted
from ..name_lists import some_of
from ..readers import installed_packages
from ..readers.system import package_manager
from ..state.ledger import Ledger
from ..state.store import make_folder
from .apt_state import unattended
from .manager import INSTALL_SECONDS

JOURNAL = Path("/var/lib/dpkg/updates")
# No package of the system's owns these, so dpkg deletes them with the last of NVIDIA's.
STANDARD_FOLDERS = ("/opt", "/usr/local", "/usr/local/bin", "/usr/local/lib")


@contextlib.contextmanager
def standard_folders_kept() -> Iterator[None]:
    folders = [(path, path.stat()) for path in map(Path, STANDARD_FOLDERS) if path.is_dir()]
    try:
        yield
    finally:
        for path, status in ((path, status) for path, status in folders if not path.exists()):
            make_folder(path, stat.S_IMODE(status.st_mode))
            os.chown(str(path), status.st_uid, status.st_gid)


def refuse_others_unfinished() -> None:
    """Any install would configure them too, and one of them may be the driver."""
    ours = {entry["name"] for entry in Ledger().entries("package")}
    others = [name for name in installed_packages.unfinished(package_manager()) if name not in ours]
    if others:
        raise DpkgInterrupted(f"dpkg has not finished with {some_of(others)}, which set-up did not install")


def is_needed() -> bool:
    """apt refuses to work while dpkg's journal has entries, even if every package is whole."""
    manager = package_manager()
    return manager == "apt" and bool(installed_packages.unfinished(manager) or any(JOURNAL.glob("[0-9]*")))


def repair() -> None:
    """Configure what can be. What cannot, and is new to the host, is removed to be installed afresh."""
    refuse_others_unfinished()
    _dpkg("--configure", "--pending")
    added = {entry["name"] for entry in Ledger().entries("package") if entry["before"] is None}
    hopeless = [name for name in installed_packages.unfinished("apt") if name in added]
    if hopeless:
        with standard_folders_kept():
            _dpkg(*_permission_to_remove(), "--remove", *hopeless)
    output = _dpkg("--configure", "--pending")
    left = installed_packages.unfinished("apt")
    if left:
        raise DpkgInterrupted(f"dpkg cannot finish with {some_of(left)}: {output.problem}")


def _permission_to_remove() -> List[str]:
    # A foreign libgcc is "protected", which dpkg knows from 1.20.
    known = commands.run(["dpkg", "--force-help"]).stdout
    return [f"--force-{name}" for name in ("remove-reinstreq", "remove-protected") if name in known]


def _dpkg(*arguments: str) -> commands.Output:
    return commands.run(["dpkg", "--force-confold", *arguments], INSTALL_SECONDS, unattended())
