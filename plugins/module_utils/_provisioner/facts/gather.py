"""Gather all the facts about a host, for the module ``host_facts`` and for ``gpulab-profiling doctor``."""

import functools
import os
import pwd
from typing import Any, Container, Dict, List, Mapping, Optional, Sequence, cast

from ..._common import as_user, commands, launcher_script, shells
from ..._common.catalog import LAYOUTS, ToolName
from ..readers import (
    accounts,
    counters,
    gpu,
    group_rights,
    health_timer,
    homes,
    host_command,
    libraries,
    platform_kind,
    processes,
    remote_target,
    shared_files,
    shared_folder,
    slurm_jobs,
    surroundings,
    sysctl,
    system,
    tegra,
    tools,
    user_directory,
    user_kinds,
)
from ..state import proofs, readings, source_checks
from ..types.facts import HostFacts
from ..types.tools import LauncherFacts
from . import repositories, shell_inspection
from .ledger_facts import EarlierChanges

GROUPS = ("debug", "video", "render", "gpu-counters")
HOME_RANKS = {"closed_to_root": 0, "absent": 1, "closed": 1, "hung": 2}  # the higher, the worse


def gather(
    *,
    users: Sequence[str],
    tool_names: Sequence[ToolName],
    login_user: Optional[str] = None,
    groups: Sequence[str] = GROUPS,
    launchers: Sequence[Dict[str, Any]] = (),
    vscode_folder: str = "",
    shell_setup: Optional[str] = None,
    install_dir: Optional[str] = None,
    module_dir: Optional[str] = None,
    job_access: bool = False,
    list_ledger: bool = False,
    remember_shells: bool = False,
    personal_shells: bool = False,
    in_this_shell: bool = False,
) -> HostFacts:
    """Take the options of ``host_facts``. ``in_this_shell`` inspects the caller's present environment."""
    host = system.system()
    platform = platform_kind.describe(host["userland"]["arch"], os.uname().release)
    earlier = EarlierChanges()
    ledger = earlier.describe(list_entries=list_ledger)

    # A host whose ledger cannot be read is left untouched.
    remembers = remember_shells and not ledger["error"]
    caller = accounts.calling_user(login_user)
    folders = shared_folder.Folders.here(install_dir, module_dir) if install_dir else None
    folder = shared_folder.describe(folders, caller) if folders else None
    trees = [*earlier.trees, *(folder["trees"] if folder else ())]
    kernel = sysctl.kernel_settings()
    # A user who cannot sample may be on a cluster that opens that to jobs, whoever set it up.
    job_access |= in_this_shell and (kernel["perf_event_paranoid"]["live"] or 0) > slurm_jobs.LEVEL_FOR_STACKS

    everyone, unknown = accounts.resolve(users or [caller], earlier.members)
    closed = {} if in_this_shell else accounts.closed(everyone)
    # Each of these reads or writes every user's own files.
    is_personal = personal_shells or "vscode" in tool_names or platform["wsl2"]
    listed_groups = [name[1:] for name in users if name.startswith("%")]
    alike = {} if is_personal else user_kinds.alike(everyone, [*groups, *listed_groups], closed, shell_setup)
    listed = user_kinds.to_inspect(everyone, alike)
    home_problems = homes.problems([user for user in listed if user.pw_uid != 0])
    states = {name: home["state"] for name, home in home_problems.items()}
    testers = listed if in_this_shell else _testers(listed, closed, states)
    with_home = [user for user in listed if states.get(user.pw_name) in (None, "closed_to_root")]
    project = vscode_folder if "vscode" in tool_names else None

    with_files = [name for name in tool_names if name in LAYOUTS]
    loader_cache, sudo_path = libraries.cache(), shells.sudo_path()
    kinds = (*shell_inspection.SITE_SHELLS, *(shells.PERSONAL if personal_shells else ()))
    query = shell_inspection.Query(
        tools.commands_of(with_files),
        sudo_path,
        shell_setup,
        ("present",) if in_this_shell else kinds,
        folders,
    )
    answering = [user for user in testers if states.get(user.pw_name) != "hung"]
    roots = [user for user in listed if user.pw_uid == 0 and user not in answering]
    inspected = list(filter(as_user.can_act_as, answering + roots))
    seen = shell_inspection.inspect_users(inspected, query, use_cache=remembers)
    lookups = {user: found["commands"] for user, found in seen.items()}
    with readings.kept(is_used=remembers) as stored:
        described_tools = tools.describe(
            with_files, lookups, host["package_manager"], trees, folders, stored=stored
        )
        unfinished = earlier.unfinished_packages(host["package_manager"], stored)
    described_groups = {name: accounts.describe_group(name) for name in groups}
    described_users = accounts.describe_users(listed)
    debug = described_groups.get("debug")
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
        "job_access": slurm_jobs.describe() if job_access else None,
        "shared_folder": folder,
        "modules": {
            user: found["modules"] for user, found in seen.items() if any(found.get("modules", {}).values())
        },
        "display": surroundings.display(),
        "kernel": kernel,
        "tegra": tegra.describe(),
        "shared_files": shared_files.describe(),
        "users": described_users,
        "alike": alike,
        "unknown_users": unknown,
        "prover": accounts.describe_users(testers[:1])[0],
        "shells": {user: found["shells"] for user, found in seen.items()},
        "closed_accounts": {user.pw_name: closed[user.pw_name] for user in listed if user.pw_name in closed},
        "empty_groups": accounts.empty_groups(users, everyone, earlier.members),
        "incomplete_groups": user_directory.incomplete_groups(users, everyone),
        "command": host_command.describe(),
        "health_timer": health_timer.describe(),
        "groups": described_groups,
        "debug_rights": group_rights.granted_by("debug", debug["gid"]) if debug else [],
        "directory_answers": user_directory.answers(described_users, described_groups, unknown),
        "processes": processes.describe(everyone, described_groups),
        "repositories": repositories.describe(),
        "sudo_path": sudo_path,
        "shell_noise": {user: found["noise"] for user, found in seen.items() if found["noise"]},
        "home_trouble": home_problems,
        "homes": homes.describe(with_home, project) if project or platform["wsl2"] else {},
        "tools": described_tools,
        "remote_target": remote_target.describe() if "remote_target" in tool_names else None,
        "launchers": _describe_launchers(launchers, testers[0]),
        "ledger": ledger,
        "unfinished_packages": unfinished,
        "proofs": proofs.kept(),
        "source_check": source_checks.kept(),
    }


def _testers(
    listed: Sequence[pwd.struct_passwd], closed: Container[str], home_states: Mapping[str, str]
) -> List[pwd.struct_passwd]:
    """Return the ordinary users, with the one who is fittest to test the tools first."""
    ordinary = [user for user in listed if user.pw_uid != 0]
    rank = {name: HOME_RANKS[state] for name, state in home_states.items()}
    ordinary.sort(
        key=lambda user: (not as_user.can_act_as(user), user.pw_name in closed, rank.get(user.pw_name, 0))
    )
    # Root's success says nothing of other people's, so with only root, the account nobody stands in for them.
    return ordinary or [as_user.unprivileged_account()]


def _describe_launchers(
    wanted: Sequence[Dict[str, Any]], user: pwd.struct_passwd
) -> Dict[str, LauncherFacts]:
    """Describe each launcher, a script that starts a program with its own libraries, and that program."""

    def examine(program: str, folders: List[str]) -> LauncherFacts:
        return libraries.describe_clash(program, folders, shells.environment(user))

    jobs = [(user, functools.partial(examine, entry["program"], entry["library_path"])) for entry in wanted]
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
    """Return the system's command of the launcher's name, unless that is the same program."""
    other = commands.find(os.path.basename(launcher))
    return other if other and os.path.realpath(other) != os.path.realpath(program) else None
