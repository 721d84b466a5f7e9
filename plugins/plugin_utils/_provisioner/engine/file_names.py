"""Choose names for files in the report folder: safe ones for any host, that overwrite nobody else's file."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from pathlib import Path

HEAD_BYTES = 1024


def file_name(host: str) -> str:
    """A safe file name for a host. If characters had to go, a hash keeps it apart from similar names."""
    plain = re.sub(r"[^A-Za-z0-9._-]|^\.", "_", host)[:100]
    return plain if plain == host else f"{plain}-{hashlib.sha256(ascii(host).encode()).hexdigest()[:8]}"


def own_path(usual: Path, signature: bytes) -> Path:
    """The usual path, or NAME.gpulab[-N].SUFFIX if somebody else's file is there.

    A file is ours if its start matches the regular expression ``signature``.
    """
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    others = (usual.with_name(f"{usual.stem}.gpulab{number}{usual.suffix}") for number in numbers)
    return next(path for path in itertools.chain([usual], others) if _is_absent_or_ours(path, signature))


def _is_absent_or_ours(path: Path, signature: bytes) -> bool:
    if not os.path.lexists(path):
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(re.search(signature, file.read(HEAD_BYTES)))
