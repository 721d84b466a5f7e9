"""The types of the facts about users and their homes. ``make generate`` puts #: comments in the manual."""

from typing import Dict, List, Optional

from ..._common.shells import ShellKind
from ..._common.typing_compat import Literal, TypedDict

HomeState = Literal["absent", "closed", "hung", "closed_to_root"]
Closure = Literal["expired", "no_shell"]


class CuptiOnPath(TypedDict):
    path: str  #: The library.
    wheel: Optional[str]  #: The library of the same name in a wheel of the user's Python.
    is_older: bool  #: Whether the library is older than the wheel's.


class ShellFacts(TypedDict):
    #: By kind of shell, a checksum of the variables, limits and groups that can bear on a tool.
    likeness: Dict[ShellKind, str]
    error: Optional[str]  #: Why the user's environment could not be inspected.
    is_sites_error: bool  #: Whether that happened without the user's own start-up files.
    cuptis: List[CuptiOnPath]  #: Each CUPTI on the user's `LD_LIBRARY_PATH`.


class User(TypedDict):
    name: str  #: The account's name.
    uid: int  #: Its number.
    local: bool  #: Whether it is in `/etc/passwd`, and not a directory's.
    groups: List[str]  #: The groups that a new login gets.


class Group(TypedDict):
    gid: int  #: The group's number.
    local: bool  #: Whether it is in `/etc/group`, and not a directory's.
    members: List[str]  #: The members that it lists.


class HomeProblem(TypedDict):
    path: str  #: The home.
    state: HomeState  #: What is wrong with it.


class Editor(TypedDict):
    command: str  #: The command of a VS Code, or of its server.
    extensions: str  #: Its folder of extensions.
    has_extension: bool  #: Whether NVIDIA's extension is listed there.


class ProjectFile(TypedDict):
    path: str  #: Where the file belongs.
    sha256: Optional[str]  #: Its checksum, if it exists.
    programs: Dict[str, bool]  #: Whether each program that it names exists.
    intellisense_modes: List[str]  #: The IntelliSense modes that it names.


class Home(TypedDict, total=False):
    sets_timestamps: bool  #: Whether the user's `nsys-config.ini` has the setting that WSL2 needs.
    editors: List[Editor]  #: The user's copies of VS Code.
    project_files: Dict[str, ProjectFile]  #: The files in the project's `.vscode` folder, by name.
    error: str  #: Why the home could not be read. The other fields are then absent.


class StaleLogin(TypedDict):
    user: str  #: The user.
    group: str  #: The group that some of their processes lack.
    programs: List[str]  #: The names of up to five of those processes.
    vscode: bool  #: Whether one of them is a VS Code server.
