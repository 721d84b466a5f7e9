"""Point a command at one program with ``update-alternatives``, in ways that Debian's and RHEL's share."""

import os
import re
from pathlib import Path
from typing import Any, Dict, List

from ..._common import commands
from ..state.ledger import Entry
from .change_set import Changes

PROGRAM = "update-alternatives"


def choices(name: str) -> List[str]:
    return re.findall(r"^(/.+) - ", commands.run([PROGRAM, "--display", name]).stdout, re.MULTILINE)


def state_of(name: str, path: Path) -> Dict[str, Any]:
    """Describe the selection. The link itself is read, as somebody may have pointed it elsewhere by hand."""
    link = os.readlink(str(path)) if path.is_symlink() else None
    return {
        "target": os.path.realpath(str(path)) if link else None,
        "manual": "manual" in commands.run([PROGRAM, "--display", name]).stdout.partition("\n")[0],
        **({"link": link} if link and link != f"/etc/alternatives/{name}" else {}),
    }


def select(name: str, path: Path, target: str, changes: Changes) -> None:
    def register_and_set() -> None:
        if target not in choices(name):
            changes.ledger.record(Entry("alternative_choice", f"{name}:{target}", None, str(path)))
            commands.output_of([PROGRAM, "--install", str(path), name, target, "0"])
        commands.output_of([PROGRAM, "--set", name, target])

    after = {"target": os.path.realpath(target), "manual": True}
    changes.make(
        Entry("alternative", name, state_of(name, path), after, {"path": str(path)}), register_and_set
    )
