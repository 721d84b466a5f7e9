"""Describe the host's installed ``gpulab-profiling`` command, and find a Python that can run it."""

import contextlib
import glob
import hashlib
import os
import re
from pathlib import Path
from typing import Optional

from ..._common.files import is_program_of
from ..state.store import Document
from ..types.machine import OwnCommand

PATH = "/usr/local/bin/gpulab-profiling"
SETTINGS = Document(Path("/etc/gpulab-profiling.json"), "settings", format_number=1, content_type=dict)
OLDEST_PYTHON = (3, 8)
# As patterns for a shell too. The system's come first, as a user's own may be what is broken.
PYTHONS = tuple(
    f"{folder}/python3{version}"
    for folder in ("/usr/bin", "/usr/local/bin")
    for version in ("", ".[89]", ".[1-9][0-9]")
)


def describe() -> OwnCommand:
    names = [os.path.realpath(path) for pattern in PYTHONS for path in glob.glob(pattern)]
    minors = [int(minor) for name in names for minor in re.findall(r"python3\.(\d+)\w*$", name)]
    return {
        "sha256": _checksum(PATH) if is_program_of(PATH, 0) else None,
        "settings_sha256": _checksum(str(SETTINGS.path)),
        "python": f"3.{max(minors)}" if minors else None,
    }


def _checksum(path: str) -> Optional[str]:
    with contextlib.suppress(OSError):
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return None
