"""Check that users' homes work, and read their settings for nsys and VS Code, each with its user's rights."""

import glob
import hashlib
import os
import pwd
import re
from typing import Any, Dict, List, Optional, Sequence, cast

from ..._common import as_user
from ..._common.files import read_text
from ..types.users import Editor, Home, HomeProblem, ProjectFile

HOME_SECONDS = 10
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


def problems(accounts: Sequence[pwd.struct_passwd]) -> Dict[str, HomeProblem]:
    """Report each home that is ``absent``, ``closed`` to its user, ``hung`` or ``closed_to_root``."""
    asked = [account for account in accounts if as_user.can_act_as(account)]
    answers = as_user.for_each(asked, lambda account: _try_home(account.pw_dir), HOME_SECONDS)
    states = {name: answer.get("state", "hung") for name, answer in answers.items()}
    usable = [account for account in asked if not states[account.pw_name]]
    if os.geteuid() == 0 and usable:
        # Asked once its user has had an answer from it; root opens nothing there.
        def closed() -> Dict[str, Any]:
            return {"users": [found.pw_name for found in usable if not os.access(found.pw_dir, os.W_OK)]}

        (answer,) = as_user.run_jobs([(pwd.getpwuid(0), closed)], HOME_SECONDS)
        states.update(dict.fromkeys(answer.get("users", []), "closed_to_root"))
    homes = {account.pw_name: account.pw_dir for account in asked}
    return {name: {"path": homes[name], "state": state} for name, state in states.items() if state}


def _try_home(home: str) -> Dict[str, Any]:
    try:
        os.stat(f"{home}/.")  # which makes an automounter mount it
    except OSError as error:
        return {"state": "absent" if isinstance(error, FileNotFoundError) else "closed"}
    return {"state": None if os.access(home, os.W_OK) else "closed"}


def describe(accounts: Sequence[pwd.struct_passwd], project: Optional[str]) -> Dict[str, Home]:
    """Read each home's settings, and with ``project``, a folder relative to the home, VS Code's too."""
    asked = [account for account in accounts if as_user.can_act_as(account)]
    found = as_user.for_each(asked, lambda account: _describe_home(account.pw_dir, project), HOME_SECONDS)
    return cast(Dict[str, Home], found)


def _describe_home(home: str, project: Optional[str]) -> Home:
    return {
        "sets_timestamps": sets_timestamps(read_text(os.path.join(home, NSYS_CONFIGURATION))),
        "editors": editors(home) if project else [],
        "project_files": project_files(home, project) if project else {},
    }


def sets_timestamps(nsys_settings: str) -> bool:
    return bool(re.search(rf"^\s*{RAW_TIMESTAMPS}\s*=", nsys_settings, re.MULTILINE))


def editors(home: str) -> List[Editor]:
    found: List[Editor] = []
    for folder, places in EDITORS.items():
        commands = [path for place in places for path in glob.glob(os.path.join(glob.escape(home), place))]
        if commands:
            extensions = os.path.join(home, folder)
            # The folder of a removed extension lingers; this list is what VS Code goes by.
            listed = f'"{EXTENSION}"' in read_text(os.path.join(extensions, "extensions.json")).lower()
            newest = max(commands, key=os.path.getmtime)
            found.append({"command": newest, "extensions": extensions, "has_extension": listed})
    return found


def project_files(home: str, project: str) -> Dict[str, ProjectFile]:
    return {name: _describe_file(os.path.join(home, project, ".vscode", name)) for name in PROJECT_FILES}


def _describe_file(path: str) -> ProjectFile:
    """Extract a project file's programs and modes, and no more: a launch.json may hold secrets."""
    text = re.sub(r"(?m)^\s*//.*", "", read_text(path))
    programs = re.findall(rf'"(?:{PATH_KEYS})"\s*:\s*"(/[^"\s$]+)"', text)
    return {
        "path": path,
        "sha256": hashlib.sha256(read_text(path).encode()).hexdigest() if os.path.lexists(path) else None,
        "programs": {program: os.path.exists(program) for program in programs},
        "intellisense_modes": re.findall(r'"intelliSenseMode"\s*:\s*"([\w-]+)"', text),
    }
