"""Work out how to undo the files and VS Code extensions that we put in users' homes, with their rights.

A function takes the record of one change, and returns the step that undoes it, or None if none is needed.
"""

import contextlib
import os
from functools import partial
from pathlib import Path
from typing import Any, Dict, List, Optional

from ..._common import as_user
from ..._common.errors import Failure
from ..changes import user_files
from ..readers import homes
from ..state import ledger
from ..state.ledger import Ledger
from ..types.ledger import Record
from .step import Gone, Stays, Step


def user_file(entry: Record, _gone: Gone) -> Optional[Step]:
    path, before, user = Path(entry["name"]), entry["before"], as_user.account_of(entry["details"]["user"])
    text = user_files.as_user(user, partial(_read, user.pw_dir, path))["text"]
    now = None if text is None else {"sha256": ledger.sha256_of(text.encode(errors="surrogateescape"))}
    if now in (None, before):
        return None
    if not ledger.is_ours(entry, now):
        raise Stays("its user has edited it")
    if before:
        restore = partial(user_files.write, path, Ledger().read_backup(before["sha256"]))
        return Step(f"restore {path}", partial(user_files.as_user, user, restore))
    remove = partial(_remove, path, entry["details"].get("folders", []))
    return Step(f"remove {path}", partial(user_files.as_user, user, remove))


def _read(home: str, path: Path) -> Dict[str, Any]:
    if not os.path.isdir(home):  # it may only be unmounted
        raise Failure(f"{home} is absent")
    return user_files.read(path)


def _remove(path: Path, folders: List[str]) -> None:
    path.unlink()
    with contextlib.suppress(OSError):
        for folder in folders:
            os.rmdir(folder)


def extension(entry: Record, _gone: Gone) -> Optional[Step]:
    user = as_user.account_of(entry["details"]["user"])
    for editor in user_files.editors_of(user):
        if editor["extensions"] == entry["name"] and editor["has_extension"]:
            uninstall = partial(user_files.run_editor, user, editor, "--uninstall-extension", homes.EXTENSION)
            return Step(f"uninstall {homes.EXTENSION} for {user.pw_name}", uninstall)
    return None
