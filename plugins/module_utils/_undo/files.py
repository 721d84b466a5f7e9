"""Undo files, links, folders and unpacked archives. Each function gives None when nothing is left to do."""

import contextlib
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Optional

from .._host import shared_files
from .._host.files import tree_stamp
from .._packages.manager import PARTIAL
from .._state import ledger
from .._state.ledger import Ledger, Record
from .._state.store import TEMPORARY_PREFIX, write_atomically
from .step import Gone, Stays, Step

EDITED = "it has been edited since"


def is_edited(entry: Record) -> bool:
    now = ledger.state_of(Path(entry["name"]))
    return now not in (None, ledger.content_of(entry["before"])) and not ledger.is_ours(entry, now)


def file(entry: Record, _gone: Gone) -> Optional[Step]:
    path, before = Path(entry["name"]), entry["before"]
    now = ledger.state_of(path)
    if now == ledger.content_of(before) or (now is None and entry["after"] is not None):
        return None
    if is_edited(entry):
        raise Stays(EDITED)
    if before is None:
        return Step(f"remove {path}", path.unlink)
    if "link" in before:
        return Step(f"restore the link {path}", partial(ledger.link_atomically, path, before["link"]))
    return Step(f"restore {path}", partial(_restore, path, Ledger().backup(before["sha256"]), before))


def _restore(path: Path, content: bytes, before: Record) -> None:
    write_atomically(path, content, before["mode"])
    os.chown(str(path), before["uid"], before["gid"])


def folder(entry: Record, gone: Gone) -> Optional[Step]:
    path = Path(entry["name"])
    if path.is_symlink() or not path.is_dir():
        return None
    leaving = {name for _kind, name in gone}
    others = [item for item in path.iterdir() if not item.name.startswith(TEMPORARY_PREFIX)]
    others = sorted(item for item in others if str(item) not in leaving)
    if others:
        raise Stays(f"it holds {others[0].name}")
    return Step(f"remove the folder {path}", partial(shutil.rmtree, str(path)))


def tree(entry: Record, _gone: Gone) -> Optional[Step]:
    path = Path(entry["name"])
    staged = path.with_name(PARTIAL)
    if not os.path.lexists(path):
        return Step(f"remove {staged}", partial(shutil.rmtree, str(staged))) if staged.is_dir() else None
    if path.is_symlink() or tree_stamp(path) != entry.get("details", {}).get("stamp"):
        raise Stays("its files have been changed since")

    def remove() -> None:
        # Renamed first, so that a removal that is cut off leaves no half copy under the real name.
        shutil.rmtree(str(staged), ignore_errors=True)
        path.rename(staged)
        shutil.rmtree(str(staged))

    return Step(f"remove {path}", remove)


def shared_file(entry: Record, _gone: Gone) -> Optional[Step]:
    """One that was a user's, or that holds a user's files, is left for the next boot to clear."""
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
