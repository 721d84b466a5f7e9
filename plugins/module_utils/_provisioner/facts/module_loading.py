"""Work out what a user types to get the tools, where they come from modules or from set-up's shared folder.

Set-up then inspects and proves the tools in a shell that has run the same commands.
"""

import glob
import os
import shlex
from typing import List, Optional, Sequence

from ..._common.shells import Session
from ..readers import environment_modules, shared_folder
from ..readers.shared_folder import Folders


def commands_to_get(session: Session, commands: Sequence[str], folders: Optional[Folders]) -> Optional[str]:
    """Return a line for the shell, or None if there is nothing to load."""
    return " && ".join(_ours(session, commands, folders) if folders else _sites(session, commands)) or None


def _ours(session: Session, commands: Sequence[str], folders: Folders) -> List[str]:
    wanted = {shared_folder.MODULE_OF_COMMAND[command]: command for command in commands}
    search_path = environment_modules.search_path(session.environment)
    if search_path is None or not folders.modules:
        there = filter(os.path.isdir, (f"{folders.commands(name)}/default" for name in wanted))
        return [f'export PATH={shlex.quote(folder)}:"$PATH"' for folder in there]
    is_searched = shared_folder.is_among(folders.modules, search_path)
    search_path = search_path if is_searched else [folders.modules, *search_path]
    environment = {**session.environment, "MODULEPATH": ":".join(search_path)}
    names = [
        name for name, command in wanted.items() if environment_modules.command_in(environment, name, command)
    ]
    use = [f"module use {shlex.quote(folders.modules)}"] if names and not is_searched else []
    return use + [f"module load {name}" for name in names]


def _sites(session: Session, commands: Sequence[str]) -> List[str]:
    lacking, environment = [command for command in commands if not session.find(command)], session.environment
    modules = environment_modules.with_tools(environment) if lacking else []
    names: List[str] = []
    for command in lacking:
        holding = (name for name in modules if environment_modules.command_in(environment, name, command))
        names += filter(None, [next(holding, None)])
    return [f"module load {shlex.quote(name)}" for name in dict.fromkeys(names)]


def files_behind(session: Session, folders: Optional[Folders]) -> List[str]:
    """List the files and folders in which a change can alter what the modules give."""
    tops = environment_modules.search_path(session.environment) or []
    tops += [folders.modules] if folders and folders.modules else []
    entries = [path for top in tops for path in glob.glob(f"{glob.escape(top)}/*")]
    of_tools = [path for path in entries if environment_modules.MODULE.match(os.path.basename(path))]
    inside = [
        file for path in of_tools for name in ("*", ".*") for file in glob.glob(f"{glob.escape(path)}/{name}")
    ]
    ours = [folders.commands(name) for name in shared_folder.MODULE_OF_COMMAND.values()] if folders else []
    return [*tops, *of_tools, *inside, *ours]
