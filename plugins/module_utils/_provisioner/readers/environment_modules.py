"""Ask Lmod or Environment Modules which of a site's modules hold NVIDIA's tools.

Call this as an ordinary user, with that user's variables: a modulefile is a program.
"""

import os
import re
from typing import Dict, List, NamedTuple, Optional

from ..._common import commands
from ..._common.catalog import VERSION_SECONDS

# The modules that can hold a tool, as `module --terse avail` lists them, each without its version.
MODULE = re.compile(r"(?im)^((?:\S+/)?(?:nsight[\w-]*|nsys|ncu|cuda(?:-?toolkit|core)?|nvhpc))(?:[/( ]|$)")
SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin")

Environment = Dict[str, str]


class Provided(NamedTuple):
    path: str
    library_path: List[str]


def program(environment: Environment) -> Optional[str]:
    """Return the program behind the shell function ``module``."""
    return environment.get("LMOD_CMD") or environment.get("MODULES_CMD")


def search_path(environment: Environment) -> Optional[List[str]]:
    return list(filter(None, environment.get("MODULEPATH", "").split(":"))) if program(environment) else None


def with_tools(environment: Environment) -> List[str]:
    """List the modules that may hold a tool. Those of a whole toolkit come last, as they lag behind."""
    found = program(environment)
    listing = commands.run([found, "sh", "--terse", "avail"], env=environment).stderr if found else ""
    names = dict.fromkeys(MODULE.findall(listing))
    return sorted(names, key=lambda name: bool(re.search(r"(?i)(cuda[^/]*|nvhpc)$", name)))


def command_in(environment: Environment, name: str, command: str) -> Optional[Provided]:
    """Load the module's default version in a shell of our own, and look for the command there."""
    script = 'eval "$("$0" sh load "$1")" >&2 && command -v "$2" && echo "$LD_LIBRARY_PATH"'
    argv = ["/bin/sh", "-c", script, str(program(environment)), name, command]
    lines = commands.run(argv, VERSION_SECONDS, environment).stdout.splitlines()
    return Provided(lines[0], list(filter(None, lines[1].split(":")))) if len(lines) == 2 else None


def provider(environment: Environment, path: str) -> Optional[str]:
    """Name the loaded module that has put this program's folder on PATH."""
    found, folder = program(environment), os.path.dirname(path)
    if not found or folder in SYSTEM_FOLDERS:
        return None
    for name in reversed(list(filter(None, environment.get("LOADEDMODULES", "").split(":")))):
        shown = commands.run([found, "sh", "show", name], VERSION_SECONDS, environment).stderr
        if re.search(rf"\bPATH\b.*{re.escape(folder)}/?(?![\w/.-])", shown):
            return name
    return None
