"""The types of the facts about each installed tool. ``make generate`` puts #: comments into the manual."""

from typing import Dict, List, Optional

from ..._common.typing_compat import Literal, TypedDict

Origin = Literal["nvidia", "distribution", "cuda_toolkit", "hpc_sdk", "nsight_compute", "wrapper", "other"]


class Copy(TypedDict):
    path: str  #: The real path of the program or library.
    version: Optional[str]  #: From `--version`, which root never runs, or else from its path or package.
    error: Optional[str]  #: Why the copy does not start.
    origin: Origin  #: Where it came from. A `wrapper` is a CUDA toolkit's script that starts another copy.
    build: Optional[str]  #: The platform that an nsys was built for, such as `x64` or `tegra-armv8`.
    package: Optional[str]  #: The package that owns the file.
    held: bool  #: Whether that package is held or locked.
    script: bool  #: Whether the file is a script.
    awaits: Optional[str]  #: The absent folder in which a toolkit's script looks for nsys.
    chips: List[str]  #: The GPU chips that this ncu lists.
    cuptis: List[str]  #: The CUDA releases that this nsys holds a CUPTI for.
    damaged: List[str]  #: Its programs and libraries that are missing or altered.
    beside: List[str]  #: The tool's other commands in the same folder.
    helper: Optional[str]  #: nsys's importer or the sanitizer's injection library, where the tool finds it.
    stray_helper: Optional[str]  #: That same file, if it lies where the tool does not look.
    missing_libraries: List[str]  #: The libraries that the copy or its helpers cannot load.
    root_owned: bool  #: Whether only root can change the file.
    stamp: Optional[str]  #: A checksum that changes with the copy's files and libraries.


class OnPath(TypedDict):
    path: str  #: What the shell finds.
    real_path: str  #: The file behind it, after links and launchers.


class Lookup(TypedDict, total=False):
    site: Optional[OnPath]  #: In the site's login environment. A shell that was not started is left out.
    site_ssh: Optional[OnPath]  #: Under `ssh host command`, without the user's own start-up files.
    terminal: Optional[OnPath]  #: In an interactive login shell, with the user's own start-up files.
    login: Optional[OnPath]  #: With those files, in a login shell that is not interactive.
    ssh: Optional[OnPath]  #: With those files, under `ssh host command`.
    present: Optional[OnPath]  #: In the shell that called `gpulab-profiling`.
    sudo: Optional[OnPath]  #: Under sudo.
    error: str  #: Why none of the user's shells answered. The other fields are then absent.


class ToolFacts(TypedDict):
    copies: List[Copy]  #: Every copy in the usual places or on a user's PATH.
    by_user: Dict[str, Lookup]  #: For each user, where the tool's command leads.
    commands: Dict[str, Optional[str]]  #: Where its names in `/usr/local/bin` and `/usr/bin` lead.
    launchers: Dict[str, str]  #: The text of the launchers that set-up wrote for the tool, by path.
    closed_folder: Optional[str]  #: A folder that is closed to others, into which its command leads.


class LauncherFacts(TypedDict, total=False):
    text: Optional[str]  #: The text of the launcher, if set-up wrote it.
    taken: bool  #: Whether any file is at the launcher's path.
    hides: Optional[str]  #: The system's command that the launcher would hide.
    error: str  #: Why the program could not be examined. The fields below are then absent.
    missing: List[str]  #: The libraries that the program lacks without its launcher.
    undefined: List[str]  #: The symbols that it lacks without its launcher.
    winners: Dict[str, str]  #: Each library of the system's that is loaded in place of the program's own.
    stamp: str  #: A checksum that changes with the program and its libraries.


class Firewall(TypedDict):
    name: str  #: `firewalld` or `ufw`.
    open: bool  #: Whether it lets a remote GUI's port through.


class RemoteTarget(TypedDict):
    nc: Optional[str]  #: The path of `nc`.
    sshd: Optional[str]  #: The path of `sshd`.
    sshd_error: Optional[str]  #: Why `sshd -T` fails.
    sftp: Optional[str]  #: The command of sshd's SFTP subsystem.
    sftp_missing: bool  #: Whether that command's program is absent.
    firewall: Optional[Firewall]  #: The active firewall.
