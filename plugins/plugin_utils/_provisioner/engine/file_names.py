"""Names in the report folder, which may hold other people's files too."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from pathlib import Path

HEAD_BYTES = 1024


def file_name(host: str) -> str:
    """An inventory's name may be anything, and two that differ must not share a file."""
    plain = re.sub(r"[^A-Za-z0-9._-]|^\.", "_", host)[:100]
    return plain if plain == host else f"{plain}-{hashlib.sha256(ascii(host).encode()).hexdigest()[:8]}"


def place(usual: Path, signature: bytes) -> Path:
    """The usual path, or another beside it if a file is there whose start does not match the pattern."""
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    others = (usual.with_name(f"{usual.stem}.gpulab{number}{usual.suffix}") for number in numbers)
    return next(path for path in itertools.chain([usual], others) if _is_free(path, signature))


def _is_free(path: Path, signature: bytes) -> bool:
    if not os.path.lexists(path):
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(re.search(signature, file.read(HEAD_BYTES)))
