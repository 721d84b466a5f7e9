"""The types of the facts about a shared cluster. ``make generate`` puts #: comments into the manual."""

from typing import Dict, List, Optional

from ..._common.typing_compat import TypedDict


class SharedFolder(TypedDict):
    path: str  #: The real path of the folder.
    obstacle: Optional[str]  #: Why this host cannot write there or to the folder of modulefiles.
    trees: List[str]  #: The releases that set-up has unpacked there.
    files: Dict[str, str]  #: Each command and modulefile, with its checksum or its link's target.
    ours: List[str]  #: Those of them that are as set-up wrote them.
    defaults: Dict[str, str]  #: For each command, the copy that users get unless they name a release.


class ModuleUse(TypedDict):
    setup: Optional[str]  #: The commands that were run in the user's shell to get the tools.
    providers: Dict[str, str]  #: For each command that a loaded module provides, that module.
    search_path: Optional[List[str]]  #: The site's `MODULEPATH`, or null without a module system.


class JobAccess(TypedDict):
    programs: Optional[str]  #: The folder of Slurm's commands, or null without Slurm.
    answers: bool  #: Whether Slurm's controller answers.
    offered: bool  #: Whether any node has the feature `profiling`.
    node: Optional[str]  #: This host's name in Slurm, or null if it is no compute node.
    partition: Optional[str]  #: A partition that holds the node.
    has_feature: bool  #: Whether this node has the feature `profiling`.
    has_gpus: bool  #: Whether Slurm hands out this node's GPUs.
    configured: Dict[str, List[str]]  #: The scripts that Slurm's `Prolog` and `Epilog` name.
    in_force: List[str]  #: Those of the two options that run set-up's script.
    scripts: Dict[str, str]  #: The checksum of each of set-up's scripts, by path.
    refusal: Optional[str]  #: Inside a job that asked in vain, why it got no access.
