"""Find a tool that is on this machine but not on the user's PATH.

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
from typing import NamedTuple

from ...module_utils._common import commands, nsys
from ...module_utils._common.catalog import LAYOUTS, VERSION_SECONDS, ToolName
from ...module_utils._common.files import read_text
from ...module_utils._provisioner.readers import tools
from .._common.release import numbers

# What the catalog's paths start with. The same layout is found below any other prefix.
USUAL_PREFIX = re.compile(r"^(/usr/local/cuda\*|/opt/nvidia|/usr/local)/")
# The modules that can hold a tool, as `module --terse avail` lists them, each without its version.
MODULE = re.compile(r"(?im)^((?:\S+/)?(?:nsight[\w-]*|nsys|ncu|cuda(?:-?toolkit|core)?|nvhpc))(?:[/( ]|$)")


class Found(NamedTuple):
    path: str
    to_get_it: str  # the command with which the user puts it on PATH


def off_the_path(tool: ToolName) -> Found | None:
    """Return the newest copy that starts. None if there is none, or if PATH has one already."""
    layout = LAYOUTS[tool]
    if not layout.commands or shutil.which(layout.commands[0]):
        return None
    command = layout.commands[0]
    below = [f"bin/{command}", *(USUAL_PREFIX.sub("", p) for p in layout.places if USUAL_PREFIX.match(p))]
    patterns = [f"{glob.escape(prefix)}/{pattern}" for prefix in _prefixes() for pattern in below]
    paths = [path for pattern in (*patterns, *layout.places) for path in sorted(glob.glob(pattern))]
    copies = [
        *(Found(path, f"module load {name}") for name in _modules() for path in _in_module(name, command)),
        *(Found(path, f"export PATH=$PATH:{shlex.quote(os.path.dirname(path))}") for path in paths),
    ]
    releases = {path: _release(tool, path) for path in {copy.path for copy in copies}}
    working = (copy for copy in copies if releases[copy.path] is not None)
    return max(working, key=lambda copy: releases[copy.path] or (), default=None)


def _prefixes() -> list[str]:
    """List the user's own CUDA toolkits and conda environments, and their home."""
    home, nvcc = os.path.expanduser("~"), shutil.which("nvcc")
    named = [os.environ.get(name, "") for name in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT")]
    toolkit = [os.path.dirname(os.path.dirname(os.path.realpath(nvcc)))] if nvcc else []
    found = [*named, *toolkit, *read_text(f"{home}/.conda/environments.txt").splitlines(), home]
    return list(dict.fromkeys(filter(os.path.isabs, found)))


def _module_command() -> str | None:
    """Return the program behind the shell function ``module``, of Lmod or of Environment Modules."""
    return os.environ.get("LMOD_CMD") or os.environ.get("MODULES_CMD")


@functools.lru_cache(maxsize=None)
def _modules() -> list[str]:
    program = _module_command()
    listing = program and commands.run([program, "sh", "--terse", "avail"], env=dict(os.environ)).stderr
    return list(dict.fromkeys(MODULE.findall(listing or "")))


def _in_module(name: str, command: str) -> list[str]:
    """Load the module's default version in a shell of our own, and look for the command there."""
    script = 'eval "$("$0" sh load "$1")" >&2; command -v "$2"'
    argv = ["/bin/sh", "-c", script, str(_module_command()), name, command]
    return commands.run(argv, VERSION_SECONDS, dict(os.environ)).stdout.splitlines()[-1:]


def _release(tool: ToolName, path: str) -> tuple[int, ...] | None:
    """Return a copy's release for comparing, or None if it does not start."""
    pattern = LAYOUTS[tool].version
    if not pattern:
        return numbers(tools.stated_version(path, "")) if os.access(path, os.X_OK) else None
    version = tools.ask_version(path, pattern).get("version")
    return numbers(nsys.bundled_release(os.path.realpath(path)) or version) if version else None
