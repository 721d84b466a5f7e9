"""Write a repository's list, key or pin with a spare copy, so that a deleted one can be restored."""

import contextlib
import os
from pathlib import Path
from typing import Dict

from ..changes.change_set import Changes
from ..state.ledger import Ledger, sha256_of
from ..state.store import STATE_FOLDER, make_folder, write_atomically

SPARES = STATE_FOLDER / "sources"


def write(path: Path, content: bytes, changes: Changes) -> None:
    changes.write_file(path, content)
    if not changes.check_mode and STATE_FOLDER.is_dir():
        make_folder(SPARES, 0o700)  # a source list may hold a password
        write_atomically(SPARES / sha256_of(content), content, 0o600)


def lost(ledger: Ledger) -> Dict[Path, bytes]:
    """Return the files that we created and that are gone, with their content."""
    found = {}
    for entry in ledger.entries("file"):
        checksum = (entry["after"] or {}).get("sha256")
        if checksum and entry["before"] is None and not os.path.lexists(entry["name"]):
            with contextlib.suppress(OSError):  # it is no source's file, or we are not root
                found[Path(entry["name"])] = (SPARES / checksum).read_bytes()
    return found
