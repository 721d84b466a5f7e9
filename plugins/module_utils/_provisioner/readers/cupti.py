"""Whether a CUPTI on a user's LD_LIBRARY_PATH takes the place of a Python wheel's. Call this as the user."""

import glob
import os
import sys
from typing import List, Optional

from ..._common import commands, shells
from ..types.users import CuptiOnPath

PRINT_VERSION = (
    "import ctypes, sys; version = ctypes.c_uint32(); "
    "ctypes.CDLL(sys.argv[1]).cuptiGetVersion(ctypes.byref(version)); print(version.value)"
)


def on_library_path(session: shells.Session) -> List[CuptiOnPath]:
    """A wheel finds its own through RUNPATH, which the loader searches after LD_LIBRARY_PATH."""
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
    python: Optional[str] = session.find("python3") or session.find("python")
    script = "import sys; print('\\n'.join(filter(None, sys.path)))"
    return commands.run([python, "-c", script], env=session.environment).stdout.splitlines() if python else []


def _api_version(library: str) -> int:
    argv = [commands.find("python3") or sys.executable, "-I", "-S", "-c", PRINT_VERSION, library]
    said = commands.run(argv, env=shells.bare_environment()).stdout.strip()
    return int(said) if said.isdigit() else 0
