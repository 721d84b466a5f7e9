"""The types of the facts that ``host_facts`` returns. ``make generate`` puts #: comments into the manual.

Saved facts must replay in every later release. So a new field is a list, a mapping, a bool or Optional, which
an older file gets as empty, false or None.
"""

from typing import Dict, List, Optional

from ..._common.typing_compat import TypedDict
from . import machine
from .cluster import JobAccess, ModuleUse, SharedFolder
from .ledger import LedgerKind
from .measurements import StoredProof
from .packages import SourceCheck
from .tools import LauncherFacts, RemoteTarget, ToolFacts
from .users import Closure, Group, Home, HomeProblem, ShellFacts, StaleLogin, User


class LibraryFolders(TypedDict):
    system: List[str]  #: The folders in the loader's cache.
    by_user: Dict[str, List[str]]  #: Each user's `LD_LIBRARY_PATH`.


class Processes(TypedDict):
    stale_logins: List[StaleLogin]  #: Logins that began before their user joined a group.
    dcgm: List[str]  #: The programs of DCGM that are running.
    mps: bool  #: Whether NVIDIA's Multi-Process Service is running.
    kubelet: bool  #: Whether Kubernetes's node agent is running.
    package_lock: Optional[str]  #: The process that holds the package manager's lock.


class Conflict(TypedDict):
    url: str  #: The repository.
    files: List[str]  #: The files that list it.


class ListedRepository(TypedDict):
    url: str  #: The repository, without a password or token.
    file: str  #: The file that lists it.
    keys: Optional[List[str]]  #: The keys that are trusted for it, or null if that cannot be told.


class Repositories(TypedDict):
    conflicts: List[Conflict]  #: The apt repositories that are listed twice with different keys.
    nvidia: List[ListedRepository]  #: The repositories in NVIDIA's layout that the host lists.
    ours_enabled: List[str]  #: The files of set-up's repositories that somebody has enabled.
    stamp: Optional[str]  #: A checksum that changes with the package manager's sources and settings.


class LedgerEntry(TypedDict):
    kind: LedgerKind  #: What kind of thing set-up changed.
    name: str  #: Which one.
    user: Optional[str]  #: The user in whose home it lies.
    dependency: bool  #: Whether it is a package that came only as a dependency.


class LedgerFacts(TypedDict):
    entries: Optional[int]  #: The number of entries.
    error: Optional[str]  #: Why the ledger cannot be read.
    user_files: Dict[str, str]  #: The checksum of each file that set-up wrote in a home.
    lost_sources: List[str]  #: The source lists, keys and pins of set-up's that somebody has deleted.
    list: List[LedgerEntry]  #: The entries, with the option `list_ledger`.
    unknown_users: List[str]  #: With that option, the users in the ledger who no longer exist.


class HostFacts(TypedDict):
    system: machine.System  #: The kernel, the user space and the package manager.
    distribution: machine.Distribution  #: The Linux distribution.
    platform: machine.Platform  #: What kind of machine the host is.
    loaders: Dict[str, machine.Loader]  #: The program loaders, by architecture.
    driver: machine.Driver  #: NVIDIA's driver.
    gpus: List[machine.Gpu]  #: NVIDIA's GPUs, from the PCI bus and from `nvidia-smi`.
    counters: machine.Counters  #: Who may read the GPU's performance counters.
    cuda: Optional[machine.Toolkit]  #: The CUDA toolkit.
    libraries: Dict[str, str]  #: The file that the loader finds for libcuda, libcudadebugger and CUPTI.
    library_folders: LibraryFolders  #: Where programs look for libraries.
    slurm: Optional[machine.Slurm]  #: Null unless the host is a Slurm compute node.
    job_access: Optional[JobAccess]  #: How Slurm opens profiling to a job, with the option `job_access`.
    shared_folder: Optional[SharedFolder]  #: The folder that the option `install_dir` names.
    modules: Dict[str, ModuleUse]  #: For each user who has any, their environment modules.
    display: machine.Display  #: What a container was given to reach an X server.
    kernel: machine.KernelSettings  #: The kernel's settings.
    tegra: machine.Tegra  #: The device nodes of a Tegra's GPU.
    shared_files: machine.SharedFiles  #: The paths under `/tmp` that the tools share among users.
    processes: Processes  #: What is running that bears on profiling.
    repositories: Repositories  #: The host's package sources.
    unfinished_packages: Dict[str, bool]  #: What dpkg has not finished, and whether set-up began each.
    tools: Dict[str, ToolFacts]  #: Each tool that was asked for, by name.
    launchers: Dict[str, LauncherFacts]  #: Each entry of the option `launchers`, by path.
    remote_target: Optional[RemoteTarget]  #: What a remote GUI needs, if that tool was asked for.
    prover: User  #: The account that makes the first proof.
    shells: Dict[str, ShellFacts]  #: What the shells of each user who was inspected hand to a tool.
    closed_accounts: Dict[str, Closure]  #: The accounts that have `expired` or have `no_shell`.
    empty_groups: List[str]  #: The listed groups that have no members.
    incomplete_groups: List[str]  #: The listed groups whose members the directory does not list in full.
    command: Optional[machine.OwnCommand]  #: The command `gpulab-profiling`.
    health_timer: Optional[machine.HealthTimer]  #: The timer that `profiling_monitoring` asks for.
    groups: Dict[str, Optional[Group]]  #: Each group by name, or null if it does not exist.
    debug_rights: List[str]  #: The rules and devices that give the group `debug` any rights.
    home_trouble: Dict[str, HomeProblem]  #: The homes that do not work, by user.
    homes: Dict[str, Home]  #: Under WSL2 or with `vscode`, what each user's home holds.
    users: List[User]  #: The accounts that were asked for. Of more than 32, one of each kind.
    alike: Dict[str, List[str]]  #: For such an account, the others of its kind, which were not inspected.
    unknown_users: List[str]  #: The names that stand for no account or group.
    directory_answers: Optional[bool]  #: Whether the directory of accounts answers, or null without one.
    sudo_path: Optional[str]  #: sudo's `secure_path`.
    shell_noise: Dict[str, int]  #: How many characters each user's shell prints under `ssh host command`.
    ledger: LedgerFacts  #: The record of what set-up changed.
    proofs: List[StoredProof]  #: The proofs that are stored on the host.
    source_check: Optional[SourceCheck]  #: When the sources were last found to have nothing better.


class Facts(HostFacts):
    """The host's facts, and what only the controller can know."""

    clock_offset: Optional[int]  # the seconds that the host's clock is ahead of the controller's
    is_controller: bool
