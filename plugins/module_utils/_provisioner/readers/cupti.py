"""Find copies of CUPTI, CUDA's profiling library, on a user's LD_LIBRARY_PATH. Call this as that user.

The loader prefers such a copy to the one in a Python wheel, so an older one can break PyTorch's profiler.
"""

import glob
import os
import pwd
from typing import List

from ..._common import commands, shells
from ..types.users import CuptiOnPath
from .libraries import api_version


def on_library_path(session: shells.Session) -> List[CuptiOnPath]:
    folders = filter(None, session.environment.get("LD_LIBRARY_PATH", "").split(":"))
    files = [
        path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/libcupti.so.[0-9][0-9]")
    ]
    first = {os.path.basename(path): path for path in reversed(files)}
    packages = _package_folders(session) if first else []
    found: List[CuptiOnPath] = []
    for name, path in sorted(first.items()):
        wheels = [file for top in packages for file in glob.glob(f"{glob.escape(top)}/nvidia/*/lib/{name}")]
        wheel = next(iter(wheels), None)
        is_older = bool(wheel and 0 < _api_version(path) < _api_version(wheel))
        found.append({"path": path, "wheel": wheel, "is_older": is_older})
    return found


def _package_folders(session: shells.Session) -> List[str]:
    python = session.find("python3") or session.find("python")
    script = "import sys; print('\\n'.join(filter(None, sys.path)))"
    return commands.run([python, "-c", script], env=session.environment).stdout.splitlines() if python else []


def _api_version(library: str) -> int:
    return api_version(library, "cuptiGetVersion", pwd.getpwuid(os.geteuid()))
