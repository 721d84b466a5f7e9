"""Put the readers' answers together. Nothing here judges them."""

import functools
import os
import pwd
from typing import Any, Dict, List, Optional, Sequence

from .. import _as_user, _commands, _launcher
from .._errors import Failure
from .._state import proofs
from .._state.ledger import Ledger
from . import (
    accounts,
    counters,
    gpu,
    homes,
    kernel,
    libraries,
    platform_kind,
    processes,
    remote_target,
    repositories,
    shared_files,
    shells,
    surroundings,
    system,
    tegra,
    tools,
)
from .layouts import LAYOUTS


def gather(
    users: Sequence[str],
    login_user: Optional[str],
    groups: Sequence[str],
    tool_names: Sequence[str],
    launchers: Sequence[Dict[str, Any]],
    vscode_folder: str,
    shell_setup: Optional[str] = None,
) -> Dict[str, Any]:
    host = system.system()
    platform = platform_kind.describe(host["userland"]["arch"], os.uname().release)
    listed, unknown = accounts.resolve(users or [accounts.calling_user(login_user)])
    # Root's success says nothing of other people's, so with only root, nobody stands in for them.
    ordinary = [user for user in listed if user.pw_uid != 0] or [_as_user.unprivileged_account()]
    ordinary.sort(key=lambda user: not _as_user.can_act_as(user))
    with_root = ordinary + [user for user in listed if user.pw_uid == 0]
    with_files = [name for name in tool_names if name in LAYOUTS]
    sudo_path = shells.sudo_path()
    seen = shells.describe(with_root, tools.commands_of(with_files), sudo_path, shell_setup)
    described_groups = {name: accounts.describe_group(name) for name in groups}
    project = vscode_folder if "vscode" in tool_names else None
    return {
        "system": host,
        "distribution": system.distribution(),
        "platform": platform,
        "loaders": system.loaders(),
        **gpu.describe(),
        "counters": counters.describe(),
        "cuda": surroundings.cuda(),
        "libraries": libraries.cached(),
        "library_folders": {
            "system": libraries.system_folders(),
            "by_user": {
                user: found["library_path"] for user, found in seen.items() if found.get("library_path")
            },
        },
        "slurm": surroundings.slurm(),
        "display": surroundings.display(),
        "kernel": kernel.describe(),
        "tegra": tegra.describe(),
        "shared_files": shared_files.describe(),
        "users": accounts.describe_users(listed),
        "unknown_users": unknown,
        "prover": accounts.describe_users(ordinary[:1])[0],
        "groups": described_groups,
        "processes": processes.describe(listed, described_groups),
        "repositories": repositories.describe(),
        "sudo_path": sudo_path,
        "shell_noise": {user: found["noise"] for user, found in seen.items() if found.get("noise")},
        "homes": homes.describe(listed, project) if project or platform["wsl2"] else {},
        "tools": tools.describe(with_files, seen, host["package_manager"]),
        "remote_target": remote_target.describe() if "remote_target" in tool_names else None,
        "launchers": _launchers(launchers, ordinary[0]),
        "ledger": _ledger(),
        "proofs": proofs.kept(),
    }


def _launchers(wanted: Sequence[Dict[str, Any]], user: pwd.struct_passwd) -> Dict[str, Any]:
    def look(program: str, folders: List[str]) -> Dict[str, Any]:
        return libraries.describe_clash(program, folders, shells.environment(user, login=True))

    jobs = [(user, functools.partial(look, entry["program"], entry["library_path"])) for entry in wanted]
    clashes = _as_user.run_jobs(jobs, shells.SHELL_SECONDS + 2 * libraries.LDD_SECONDS)
    return {
        entry["path"]: {
            "text": _launcher.read(entry["path"]),
            "taken": os.path.lexists(entry["path"]),
            "hides": _hidden_by(entry["path"], entry["program"]),
            **clash,
        }
        for entry, clash in zip(wanted, clashes)
    }


def _hidden_by(launcher: str, program: str) -> Optional[str]:
    """The system's command of that name, unless it is the same program."""
    other = _commands.find(os.path.basename(launcher))
    return other if other and os.path.realpath(other) != os.path.realpath(program) else None


def _ledger() -> Dict[str, Any]:
    try:
        return {"entries": len(Ledger().entries()), "error": None, "user_files": Ledger().user_files()}
    except (Failure, OSError) as error:
        return {"entries": None, "error": str(error), "user_files": {}}
