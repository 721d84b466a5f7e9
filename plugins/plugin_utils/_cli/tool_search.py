"""Find a tool that is on this machine, where the user's PATH has none or one that does not start.

It looks in NVIDIA's usual folders, in CUDA toolkits, conda environments and the home, and among the site's
environment modules. Nothing is changed in the user's environment.
"""

from __future__ import annotations

import functools
import glob
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...module_utils._common import commands, nsys
from ...module_utils._common.catalog import LAYOUTS, VERSION_SECONDS, ToolName
from ...module_utils._common.files import read_text
from ...module_utils._provisioner.readers import environment_modules, tools
from .._common.release import numbers

# What the catalog's paths start with. The same layout is found below any other prefix.
USUAL_PREFIX = re.compile(r"^(/usr/local/cuda\*|/opt/nvidia|/usr/local)/")


class Found(NamedTuple):
    path: str
    to_get_it: str  # the command with which the user puts it first on PATH
    library_path: Sequence[str] = ()  # what its module puts on LD_LIBRARY_PATH


def off_the_path(tool: ToolName) -> Found | None:
    """Return the newest copy that starts. None if there is none, or if the first one on PATH starts."""
    layout = LAYOUTS[tool]
    first = shutil.which(layout.commands[0]) if layout.commands else None
    if not layout.commands or (first and _starts(tool, first)):
        return None
    command = layout.commands[0]
    below = [f"bin/{command}", *(USUAL_PREFIX.sub("", p) for p in layout.places if USUAL_PREFIX.match(p))]
    patterns = [f"{glob.escape(folder)}/{command}" for folder in os.get_exec_path() if os.path.isabs(folder)]
    patterns += [f"{glob.escape(prefix)}/{pattern}" for prefix in _prefixes() for pattern in below]
    paths = [path for pattern in (*patterns, *layout.places) for path in sorted(glob.glob(pattern))]
    copies = [
        *(found for name in _modules() for found in _in_module(name, command)),
        *(Found(path, f"export PATH={shlex.quote(os.path.dirname(path))}:$PATH") for path in paths),
    ]
    releases = {path: _release(tool, path) for path in {copy.path for copy in copies}}
    working = (copy for copy in copies if releases[copy.path] is not None)
    return max(working, key=lambda copy: releases[copy.path] or (), default=None)


def in_a_module(tool: ToolName) -> Found | None:
    """Return the copy that set-up finds among the site's modules. None if the command is on PATH."""
    lacking = [command for command in LAYOUTS[tool].commands[:1] if not shutil.which(command)]
    return next(
        (found for command in lacking for name in _modules() for found in _in_module(name, command)), None
    )


def conda_libraries(path: str) -> list[str]:
    """Return the library folder of the conda environment that holds a file. conda's nsys ignores it."""
    return [str(top / "lib") for top in Path(path).resolve().parents if os.path.isdir(top / "conda-meta")][:1]


def _prefixes() -> list[str]:
    """List the user's own CUDA toolkits and conda environments, and their home."""
    home, nvcc = os.path.expanduser("~"), shutil.which("nvcc")
    named = [os.environ.get(name, "") for name in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT")]
    toolkit = [os.path.dirname(os.path.dirname(os.path.realpath(nvcc)))] if nvcc else []
    found = [*named, *toolkit, *read_text(f"{home}/.conda/environments.txt").splitlines(), home]
    return list(dict.fromkeys(filter(os.path.isabs, found)))


@functools.lru_cache(maxsize=None)
def _modules() -> list[str]:
    return environment_modules.with_tools(dict(os.environ))


def _in_module(name: str, command: str) -> Iterator[Found]:
    if provided := environment_modules.command_in(dict(os.environ), name, command):
        yield Found(provided.path, f"module load {name}", provided.library_path)


def _starts(tool: ToolName, path: str) -> bool:
    """Whether a copy starts with no variables, or else with the user's, which a wrapper script may need."""
    if _release(tool, path) is not None:
        return True
    return commands.run([path, "--version"], VERSION_SECONDS, dict(os.environ)).status == 0


def _release(tool: ToolName, path: str) -> tuple[int, ...] | None:
    """Return a copy's release for comparing, or None if it does not start."""
    pattern = LAYOUTS[tool].version
    if not pattern:
        return numbers(tools.stated_version(path, "")) if os.access(path, os.X_OK) else None
    version = tools.ask_version(path, pattern).get("version")
    return numbers(nsys.bundled_release(os.path.realpath(path)) or version) if version else None
