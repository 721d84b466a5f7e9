"""List the files that shape a login's environment. A change in one makes a cached copy of it out of date."""

import glob
import os
import re
from typing import Iterable, List, Set

from ..._common import limits
from ..._common.files import read_text
from .homes import NSYS_CONFIGURATION

OF_THE_HOST = ("/etc/environment", "/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/bashrc")
OF_A_HOME = (".condarc", ".modulerc", ".lmod.d", NSYS_CONFIGURATION)  # the settings of programs
SOURCED = re.compile(r"""(?m)(?:^|[\s;&|({])(?:\.|source)\s+["']?(/[^\s;&|)"']*)""")
MAX_FILES = 500


def of_the_host() -> List[str]:
    return _with_sourced([*OF_THE_HOST, *limits.files()])


def of_a_home(home: str) -> List[str]:
    return _with_sourced(os.path.join(home, name) for name in OF_A_HOME)


def _with_sourced(first: Iterable[str]) -> List[str]:
    """Add the files in each folder, and those that a file sources by a plain path."""
    found: Set[str] = set()
    pending = list(first)
    while pending and len(found) < MAX_FILES:
        path = pending.pop(0)
        if path not in found:
            found.add(path)
            pending += sorted(glob.glob(f"{glob.escape(path)}/*"))
            pending += SOURCED.findall(read_text(path) if os.path.isfile(path) else "")
    return sorted(found)
