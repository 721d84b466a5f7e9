"""Select an alternative, with only what dpkg's and chkconfig's ``update-alternatives`` have in common."""

import os
import re
from pathlib import Path

from . import _commands
from ._changes import Changes
from ._state.ledger import Entry

PROGRAM = "update-alternatives"


def available() -> bool:
    return _commands.find(PROGRAM) is not None


def select(name: str, path: Path, target: str, changes: Changes) -> None:
    listing = _commands.run([PROGRAM, "--display", name]).stdout
    # The path itself is read, as somebody may have pointed it past the alternatives system.
    before = {
        "target": os.path.realpath(str(path)) if path.is_symlink() else None,
        "manual": "manual" in listing.partition("\n")[0],
    }

    def register_and_set() -> None:
        if not re.search(rf"^{re.escape(target)} - ", listing, re.MULTILINE):
            changes.ledger.record(Entry("alternative_choice", f"{name}:{target}", None, str(path)))
            _commands.output_of([PROGRAM, "--install", str(path), name, target, "0"])
        _commands.output_of([PROGRAM, "--set", name, target])

    after = {"target": os.path.realpath(target), "manual": True}
    changes.make(Entry("alternative", name, before, after), register_and_set)
