"""Write the apt.conf file that keeps ``apt autoremove`` from the packages that this collection installed.

They are not marked as manual. That mark then shows that somebody else has asked for one, so it must stay.
"""

import re
from pathlib import Path
from typing import Sequence, Set

from ..state.ledger import remove_half_written
from ..state.store import remove_file, write_atomically
from ..types.ledger import Record

FILE = Path("/etc/apt/apt.conf.d/50gpulab-profiling-keep")
HEADER = "// gpulab.profiling writes this file from its ledger, and deletes it with these packages.\n"
# An old apt ignores it. Its manual mark stays then, and removal sees that.
MARK_AUTOMATIC = "-oAPT::Get::Mark-Auto=true"


def named(entries: Sequence[Record]) -> Set[str]:
    """Name the packages in these ledger entries that we asked for, as opposed to their dependencies."""
    return {entry["name"] for entry in entries if entry["details"].get("named")}


def write(entries: Sequence[Record]) -> None:
    """Make the file list the named ones of these entries, or delete it if there are none."""
    # apt matches a name without its architecture, as a regular expression.
    patterns = sorted({re.sub(r"[.+]", r"[\g<0>]", name.partition(":")[0]) for name in named(entries)})
    remove_half_written(FILE.parent)
    if patterns:
        lines = "".join(f'APT::NeverAutoRemove:: "^{pattern}$";\n' for pattern in patterns)
        write_atomically(FILE, (HEADER + lines).encode(), 0o644)
    else:
        remove_file(FILE)
