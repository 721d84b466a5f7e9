"""Work out how to undo our changes to files, links, folders and unpacked archives.

A function takes an entry of the ledger, the host's record of our changes. It returns the step that undoes it,
or None if nothing is left to do, or raises ``Stays`` if somebody has changed the thing since.
"""

import contextlib
import os
import shutil
from functools import partial
from pathlib import Path
from typing import List, Optional

from ..changes import alternatives
from ..packages.manager import PARTIAL
from ..readers import shared_files
from ..state import ledger
from ..state.ledger import Ledger
from ..state.store import TEMPORARY_PREFIX, make_folder, write_atomically
from ..types.ledger import FileState, Record
from .step import Gone, Stays, Step

EDITED = "it has been edited since"
KEPT_VERSIONS = Path("/var/backups/gpulab-profiling")


def is_edited(entry: Record) -> bool:
    now = ledger.state_of(Path(entry["name"]))
    if now in (None, ledger.content_of(entry["before"])):
        return False
    return "edit" in entry or not ledger.is_ours(entry, now)


def replaced_edit(entry: Record) -> Optional[Step]:
    """Put back somebody's edit of our file that a later set-up overwrote. It then stays like any edit."""
    path = Path(entry["name"])
    now = ledger.state_of(path)
    if (
        "edit" not in entry
        or now in (None, ledger.content_of(entry["edit"]))
        or not ledger.is_ours(entry, now)
    ):
        return None
    return _restoring(path, entry["edit"])._replace(description=f"put the edited version of {path} back")


def file(entry: Record, _gone: Gone) -> Optional[Step]:
    path, before = Path(entry["name"]), entry["before"]
    now = ledger.state_of(path)
    if now == ledger.content_of(before) or (now is None and entry["after"] is not None):
        return None
    if is_edited(entry):
        raise Stays(EDITED)
    return _restoring(path, before) if before else Step(f"remove {path}", path.unlink, [str(path)])


def _restoring(path: Path, version: FileState) -> Step:
    if "link" in version:
        return Step(f"restore the link {path}", partial(ledger.link_atomically, path, version["link"]))
    content = Ledger().read_backup(version["sha256"])
    owner = version["uid"], version["gid"]
    return Step(f"restore {path}", partial(write_atomically, path, content, version["mode"], owner))


def superseded_versions() -> Optional[Step]:
    """Move the backups that no entry will restore to /var/backups, or they would go with the ledger."""
    backups = Ledger().superseded_backups()

    def move() -> None:
        make_folder(KEPT_VERSIONS.parent)
        make_folder(KEPT_VERSIONS, 0o700)
        for backup in backups:
            write_atomically(KEPT_VERSIONS / backup.name, backup.read_bytes(), 0o600)
            backup.unlink()

    description = f"keep older versions of the files that set-up replaced in {KEPT_VERSIONS}"
    return Step(description, move) if backups else None


def would_be_deleted(path: Path, gone: Gone) -> bool:
    """Say whether earlier steps would have deleted the path, which happens only in check mode.

    A package's folder goes once it is empty, and an alternative's link with its last choice.
    """
    if path.is_symlink() and os.readlink(str(path)).startswith("/etc/alternatives/"):
        choices = alternatives.choices(os.path.basename(os.readlink(str(path))))
        if choices and all(("path", os.path.realpath(choice)) in gone for choice in choices):
            return True
    if ("path", os.path.join(os.path.realpath(str(path.parent)), path.name)) not in gone:
        return False
    return (
        path.is_symlink() or not path.is_dir() or all(would_be_deleted(item, gone) for item in path.iterdir())
    )


def folder(entry: Record, gone: Gone) -> Optional[Step]:
    path = Path(entry["name"])
    if path.is_symlink() or not path.is_dir() or would_be_deleted(path, gone):
        return None
    half_written = list(path.glob(f"{TEMPORARY_PREFIX}*"))
    others = sorted(
        item for item in path.iterdir() if item not in half_written and not would_be_deleted(item, gone)
    )
    if others:
        raise Stays(f"it holds {others[0].name}")
    return Step(f"remove the folder {path}", partial(shutil.rmtree, str(path)), _with_content(path))


def _with_content(folder: Path) -> List[str]:
    return [str(item) for item in (folder, *folder.rglob("*"))]


def tree(entry: Record, gone: Gone) -> Optional[Step]:
    path = Path(entry["name"])
    staged = path.with_name(PARTIAL)
    if not os.path.lexists(path):
        return Step(f"remove {staged}", partial(shutil.rmtree, str(staged))) if staged.is_dir() else None
    recorded = entry.get("details", {}).get("stamp")
    if (
        path.is_symlink()
        or ledger.tree_fingerprint(path, lambda item: would_be_deleted(item, gone)) != recorded
    ):
        raise Stays("its files have been changed since")

    def remove() -> None:
        # Renamed first, so that a removal that is cut off leaves no half copy under the real name.
        shutil.rmtree(str(staged), ignore_errors=True)
        path.rename(staged)
        shutil.rmtree(str(staged))

    return Step(f"remove {path}", remove, _with_content(path))


def shared_file(entry: Record, _gone: Gone) -> Optional[Step]:
    """Remove a folder or lock that we made in /tmp. One with users' files is left for the next boot."""
    path = entry["name"]
    if entry["before"] is not None or shared_files.state_of(path) != "shared":
        return None
    parent = os.path.dirname(path)
    if parent in shared_files.SHARED and shared_files.state_of(parent) != "shared":
        return None

    def remove() -> None:
        with contextlib.suppress(OSError):
            (os.rmdir if shared_files.SHARED[path].kind == "d" else os.unlink)(path)

    return Step(f"remove {path}, unless it is in use", remove)
