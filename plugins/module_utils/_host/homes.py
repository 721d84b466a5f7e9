"""What users' homes hold of nsys's settings and of VS Code. Only the user looks there, never root."""

import functools
import glob
import hashlib
import os
import pwd
import re
from typing import Any, Dict, List, Optional, Sequence

from .. import _as_user
from .files import read_text

HOME_SECONDS = 20
NSYS_CONFIGURATION = ".config/NVIDIA Corporation/nsys-config.ini"
RAW_TIMESTAMPS = "CuptiUseRawGpuTimestamps"

EXTENSION = "nvidia.nsight-vscode-edition"
# Each kind's folder for extensions, and where its command line is.
EDITORS = {
    ".vscode/extensions": ("/usr/bin/code", "/usr/local/bin/code", "/snap/bin/code", ".local/bin/code"),
    ".vscode-server/extensions": (
        ".vscode-server/cli/servers/*/server/bin/code-server",
        ".vscode-server/bin/*/bin/code-server",
    ),
    ".local/share/code-server/extensions": ("/usr/bin/code-server", "/usr/local/bin/code-server"),
}
PROJECT_FILES = ("launch.json", "tasks.json", "c_cpp_properties.json")
PATH_KEYS = "debuggerPath|miDebuggerPath|compilerPath|command"


def describe(accounts: Sequence[pwd.struct_passwd], project: Optional[str]) -> Dict[str, Any]:
    """``project`` is VS Code's folder, relative to a home. Without it, VS Code is not looked for."""
    asked = [account for account in accounts if _as_user.can_act_as(account)]
    jobs = [(account, functools.partial(_describe_home, account.pw_dir, project)) for account in asked]
    return dict(zip((account.pw_name for account in asked), _as_user.run_jobs(jobs, HOME_SECONDS)))


def _describe_home(home: str, project: Optional[str]) -> Dict[str, Any]:
    if not os.access(home, os.W_OK):
        return {"error": f"{home} is absent or closed to its user"}
    return {
        "sets_timestamps": sets_timestamps(read_text(os.path.join(home, NSYS_CONFIGURATION))),
        "editors": editors(home) if project else [],
        "project_files": project_files(home, project) if project else {},
    }


def sets_timestamps(nsys_settings: str) -> bool:
    return bool(re.search(rf"^\s*{RAW_TIMESTAMPS}\s*=", nsys_settings, re.MULTILINE))


def editors(home: str) -> List[Dict[str, Any]]:
    found = []
    for folder, places in EDITORS.items():
        commands = [path for place in places for path in glob.glob(os.path.join(glob.escape(home), place))]
        if commands:
            extensions = os.path.join(home, folder)
            # The folder of a removed extension lingers; this list is what VS Code goes by.
            listed = f'"{EXTENSION}"' in read_text(os.path.join(extensions, "extensions.json")).lower()
            newest = max(commands, key=os.path.getmtime)
            found.append({"command": newest, "extensions": extensions, "has_extension": listed})
    return found


def project_files(home: str, project: str) -> Dict[str, Any]:
    paths = {name: os.path.join(home, project, ".vscode", name) for name in PROJECT_FILES}
    return {name: {"path": path, **_describe_file(path)} for name, path in paths.items()}


def _describe_file(path: str) -> Dict[str, Any]:
    """No more of the text than this: a user's launch.json may hold secrets."""
    text = re.sub(r"(?m)^\s*//.*", "", read_text(path))
    programs = re.findall(rf'"(?:{PATH_KEYS})"\s*:\s*"(/[^"\s$]+)"', text)
    return {
        "sha256": hashlib.sha256(read_text(path).encode()).hexdigest() if os.path.lexists(path) else None,
        "programs": {program: os.path.exists(program) for program in programs},
        "intellisense_modes": re.findall(r'"intelliSenseMode"\s*:\s*"([\w-]+)"', text),
    }
