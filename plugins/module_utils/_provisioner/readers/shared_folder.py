"""The layout of the folder that ``profiling_install_dir`` names, and what it holds now.

ARCH/PRODUCT/RELEASE/           an unpacked release, as it would lie below /opt/nvidia
ARCH/commands/MODULE/RELEASE/   only its commands, for PATH: its own folders hold a Python and an SQLite
ARCH/commands/MODULE/default    a link to the release that has passed its proof
.gpulab-profiling/              the folder's own ledger, as no host owns the folder
"""

import functools
import glob
import os
import pwd
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple, cast

from ..._common import as_user, launcher_script
from ..._common.catalog import LAYOUTS, ToolName
from ..._common.errors import Failure
from ..._common.files import only_root_can_change
from ..state import ledger
from ..types.cluster import SharedFolder
from . import system

VENDOR_FOLDER = "/opt/nvidia"
MODULES: Dict[ToolName, str] = {
    "nsys": "nsight-systems",
    "nsys_ui": "nsight-systems",
    "ncu": "nsight-compute",
    "ncu_ui": "nsight-compute",
    "graphics": "nsight-graphics",
}
MODULE_OF_COMMAND = {LAYOUTS[tool].commands[0]: module for tool, module in MODULES.items()}
OWN_MODULE = "gpulab-profiling"
SECONDS = 60


class Folders(NamedTuple):
    install: str
    modules: Optional[str]
    arch: str

    @classmethod
    def here(cls, install: str, modules: Optional[str] = None) -> "Folders":
        return cls(os.path.realpath(install), modules, system.userland().arch)

    @property
    def releases(self) -> str:
        return f"{self.install}/{self.arch}"

    @property
    def state(self) -> Path:
        return Path(self.install, ".gpulab-profiling")

    def commands(self, module: str) -> str:
        return f"{self.releases}/commands/{module}"

    def places(self, usual: Sequence[str]) -> List[str]:
        """Turn the patterns for a tool's copies below /opt/nvidia into those for this folder."""
        below = [place[len(VENDOR_FOLDER) :] for place in usual if place.startswith(f"{VENDOR_FOLDER}/")]
        return [glob.escape(self.releases) + place for place in below]


def is_among(folder: str, folders: Sequence[str]) -> bool:
    return os.path.normpath(folder) in map(os.path.normpath, folders)


def describe(folders: Folders, caller: str) -> SharedFolder:
    """``caller`` is the account that logged in. Raises Failure if the folder's server hangs."""
    account, obstacle = writer(folders, caller)
    (found,) = as_user.run_jobs([(account, functools.partial(_contents, folders))], SECONDS)
    if "error" in found:
        raise Failure(f"{folders.install} cannot be read: {found['error']}")
    return cast(SharedFolder, {"path": folders.install, "obstacle": obstacle, **found})


def writer(folders: Folders, caller: str) -> Tuple[pwd.struct_passwd, Optional[str]]:
    """Choose the account that writes to the folders, and say why it cannot if that is so.

    Root writes only where no other account can. NFS may refuse root, and others could redirect its writes.
    """
    places = [_nearest(path) for path in (str(folders.state), folders.modules) if path]
    uids = [os.geteuid()]
    if os.geteuid() == 0 and not only_root_can_change(places[0]):
        login = [] if places[0] == str(folders.state) else [as_user.account_of(caller).pw_uid]
        uids = [*filter(None, login), os.stat(places[0]).st_uid]
    try:
        accounts = list(map(pwd.getpwuid, uids))
    except KeyError:
        return as_user.unprivileged_account(), f"the owner of {places[0]} has no account on this host"
    answers = as_user.run_jobs([(one, functools.partial(_obstacle, places)) for one in accounts], SECONDS)
    obstacles = [answer.get("error") or answer["obstacle"] for answer in answers]
    return min(zip(accounts, obstacles), key=lambda pair: bool(pair[1]))


def _nearest(path: str) -> str:
    return next(str(folder) for folder in (Path(path), *Path(path).parents) if os.path.exists(folder))


def _obstacle(places: Sequence[str]) -> Dict[str, Optional[str]]:
    for place in places:
        if not os.path.isdir(place):
            return {"obstacle": f"{place} is no folder"}
        if os.statvfs(place).f_flag & os.ST_RDONLY:
            return {"obstacle": f"{place} is mounted read-only"}
        if not os.access(place, os.W_OK | os.X_OK):
            return {"obstacle": f"{pwd.getpwuid(os.geteuid()).pw_name} may not write to {place}"}
    return {"obstacle": None}


def _contents(folders: Folders) -> Dict[str, Any]:
    names = [*dict.fromkeys(MODULES.values()), OWN_MODULE]
    below = [(folders.commands(name), pattern) for name in names for pattern in ("default", "[0-9]*/*")]
    if folders.modules:
        below += [(f"{folders.modules}/{name}", pattern) for name in names for pattern in ("*", ".*")]
    paths = [path for top, pattern in below for path in glob.glob(f"{glob.escape(top)}/{pattern}")]
    states = {path: ledger.state_of(Path(path)) or {} for path in paths}
    entries = ledger.Ledger(folders.state).entries()
    defaults = {
        command: launcher_script.resolve(f"{folders.commands(module)}/default/{command}")
        for command, module in MODULE_OF_COMMAND.items()
    }
    return {
        "trees": [entry["name"] for entry in entries if entry["kind"] == "tree"],
        "files": {path: state.get("link") or state.get("sha256") for path, state in states.items()},
        "ours": [e["name"] for e in entries if e["name"] in states and ledger.is_ours(e, states[e["name"]])],
        "defaults": {command: path for command, path in defaults.items() if path},
    }
