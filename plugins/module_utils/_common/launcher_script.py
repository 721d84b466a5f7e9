"""Write and read the small wrapper scripts that set-up installs as commands.

Each starts one program with a library path or arguments of its own, where a symbolic link would not do.
"""

import contextlib
import os
import shlex
from typing import Optional, Sequence

HEADER = "#!/bin/sh\n# A launcher written by gpulab.profiling.\n"
OWN_TMPDIR = '[ "$TMPDIR" ] || { export TMPDIR="$HOME/.cache/gpulab-profiling"; mkdir -p "$TMPDIR"; }\n'
MAX_BYTES = 65536


def render(
    program: str, library_path: Sequence[str] = (), arguments: Sequence[str] = (), own_tmpdir: bool = False
) -> str:
    folders = shlex.quote(":".join(library_path))
    # An empty entry would stand for the working folder.
    export = f'export LD_LIBRARY_PATH={folders}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"\n'
    command = " ".join(map(shlex.quote, (program, *arguments)))
    preparation = (export if library_path else "") + (OWN_TMPDIR if own_tmpdir else "")
    return f'{HEADER}{preparation}exec {command} "$@"\n'


def read(path: str) -> Optional[str]:
    """Return the text of a script that set-up wrote, and None for any other file."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK | os.X_OK):
        return None
    with open(path, encoding="utf-8", errors="replace") as file:
        text = file.read(MAX_BYTES)
    return text if text.startswith(HEADER) else None


def target(path: str) -> str:
    """Return where a command leads, through links and these scripts."""
    with contextlib.suppress(IndexError, ValueError):  # not ours, or edited past reading
        path = shlex.split((read(path) or "").partition("\nexec ")[2])[0]
    return os.path.realpath(path)


def resolve(path: str) -> Optional[str]:
    """Like ``target``, but None if no such file exists."""
    found = target(path)
    return found if os.path.exists(found) else None
