"""Put the readers' answers together. Nothing here judges them."""

import functools
import os
import pwd
from typing import Any, Container, Dict, List, Optional, Sequence, Tuple, cast

from ..._common import as_user, commands, launcher_script, shells
from ..._common.catalog import LAYOUTS, ToolName
from ..readers import (
    accounts,
    counters,
    gpu,
    health_timer,
    homes,
    host_command,
    kernel,
    libraries,
    platform_kind,
    processes,
    remote_target,
    shared_files,
    surroundings,
    system,
    tegra,
    tools,
    user_directory,
)
from ..state import proofs
from ..types.facts import HostFacts
from ..types.tools import LauncherFacts
from ..types.users import HomeTrouble
from . import repositories, shell_inspection
from .ledger_facts import Given

GROUPS = ("debug", "video", "render", "gpu-counters")
HOME_RANKS = {"closed_to_root": 0, "absent": 1, "closed": 1, "hung": 2}


def gather(
    users: Sequence[str],
    login_user: Optional[str],
    groups: Sequence[str],
    tool_names: Sequence[ToolName],
    launchers: Sequence[Dict[str, Any]],
    vscode_folder: str,
    shell_setup: Optional[str] = None,
    list_ledger: bool = False,
    remember_shells: bool = False,
    personal_shells: bool = False,
    as_called: bool = False,
) -> HostFacts:
    """With ``as_called`` the one user is the caller, in the environment of this process."""
    host = system.system()
    platform = platform_kind.describe(host["userland"]["arch"], os.uname().release)
    given = Given()
    listed, unknown = accounts.resolve(users or [accounts.calling_user(login_user)], given.members)
    project = vscode_folder if "vscode" in tool_names else None
    needs_homes = bool(project or platform["wsl2"])
    closed = {} if as_called else accounts.closed(listed)
    ordinary, home_trouble = _ordinary_users(listed, closed)
    ordinary = listed if as_called else ordinary
    states = {name: home["state"] for name, home in home_trouble.items()}
    with_home = [user for user in listed if states.get(user.pw_name) in (None, "closed_to_root")]
    answering = [user for user in ordinary if states.get(user.pw_name) != "hung"]
    with_root = answering + [user for user in listed if user.pw_uid == 0 and user not in answering]
    with_files = [name for name in tool_names if name in LAYOUTS]
    loader_cache, sudo_path = libraries.cache(), shells.sudo_path()
    kinds = (*shell_inspection.OF_THE_SITE, *(shells.PERSONAL if personal_shells else ()))
    question = shell_inspection.Question(
        tools.commands_of(with_files), sudo_path, shell_setup, ("present",) if as_called else kinds
    )
    ledger = given.describe(list_ledger)
    remember = remember_shells and not ledger["error"]  # such a host is left untouched
    seen = shell_inspection.at_users(list(filter(as_user.can_act_as, with_root)), question, remember)
    lookups = {user: found["commands"] for user, found in seen.items()}
    described_groups = {name: accounts.describe_group(name) for name in groups}
    described_users = accounts.describe_users(listed)
    driver, gpus = gpu.describe()
    return {
        "system": host,
        "distribution": system.distribution(),
        "platform": platform,
        "loaders": system.loaders(),
        "driver": driver,
        "gpus": gpus,
        "counters": counters.describe(),
        "cuda": surroundings.cuda(),
        "libraries": libraries.cached(loader_cache),
        "library_folders": {
            "system": libraries.system_folders(loader_cache),
            "by_user": {user: found["library_path"] for user, found in seen.items() if found["library_path"]},
        },
        "slurm": surroundings.slurm(),
        "display": surroundings.display(),
        "kernel": kernel.describe(),
        "tegra": tegra.describe(),
        "shared_files": shared_files.describe(),
        "users": described_users,
        "unknown_users": unknown,
        "prover": accounts.describe_users(ordinary[:1])[0],
        "shells": {user: found["shells"] for user, found in seen.items()},
        "closed_accounts": closed,
        "empty_groups": accounts.empty_groups(users, given.members),
        "incomplete_groups": user_directory.incomplete_groups(users, listed),
        "command": host_command.describe(),
        "health_timer": health_timer.describe(),
        "groups": described_groups,
        "directory_answers": user_directory.answers(described_users, described_groups, unknown),
        "processes": processes.describe(listed, described_groups),
        "repositories": repositories.describe(),
        "sudo_path": sudo_path,
        "shell_noise": {user: found["noise"] for user, found in seen.items() if found["noise"]},
        "home_trouble": home_trouble,
        "homes": homes.describe(with_home, project) if needs_homes else {},
        "tools": tools.describe(with_files, lookups, host["package_manager"], given.trees),
        "remote_target": remote_target.describe() if "remote_target" in tool_names else None,
        "launchers": _launchers(launchers, ordinary[0]),
        "ledger": ledger,
        "unfinished_packages": given.unfinished_packages(host["package_manager"]),
        "proofs": proofs.kept(),
    }


def _ordinary_users(
    listed: Sequence[pwd.struct_passwd], closed: Container[str]
) -> Tuple[List[pwd.struct_passwd], Dict[str, HomeTrouble]]:
    """The fittest to make a proof first, and the trouble with their homes."""
    ordinary = [user for user in listed if user.pw_uid != 0]
    trouble = homes.trouble(ordinary)
    rank = {name: HOME_RANKS[home["state"]] for name, home in trouble.items()}
    ordinary.sort(
        key=lambda user: (not as_user.can_act_as(user), user.pw_name in closed, rank.get(user.pw_name, 0))
    )
    # Root's success says nothing of other people's, so with only root, nobody stands in for them.
    return ordinary or [as_user.unprivileged_account()], trouble


def _launchers(wanted: Sequence[Dict[str, Any]], user: pwd.struct_passwd) -> Dict[str, LauncherFacts]:
    def look(program: str, folders: List[str]) -> LauncherFacts:
        return libraries.describe_clash(program, folders, shells.environment(user))

    jobs = [(user, functools.partial(look, entry["program"], entry["library_path"])) for entry in wanted]
    clashes = as_user.run_jobs(jobs, shells.MAX_SECONDS + 2 * libraries.LDD_SECONDS)
    return {
        entry["path"]: {
            "text": launcher_script.read(entry["path"]),
            "taken": os.path.lexists(entry["path"]),
            "hides": _hidden_by(entry["path"], entry["program"]),
            **cast(LauncherFacts, clash),
        }
        for entry, clash in zip(wanted, clashes)
    }


def _hidden_by(launcher: str, program: str) -> Optional[str]:
    """The system's command of that name, unless it is the same program."""
    other = commands.find(os.path.basename(launcher))
    return other if other and os.path.realpath(other) != os.path.realpath(program) else None
