"""What a host's ledger holds."""

from typing import Any, List

from ..._common.typing_compat import Literal, TypedDict

# fmt: off
LedgerKind = Literal[
    "package", "architecture", "rpm_key", "file", "folder", "tree", "user_file", "extension", "shared_file",
    "port", "timer", "group", "member", "sysctl", "device", "alternative", "alternative_choice",
]
# fmt: on


class FileState(TypedDict, total=False):
    """A link has only ``link``. A file that has a backup also has its mode and owner."""

    link: str
    sha256: str
    mode: int
    uid: int
    gid: int


class Details(TypedDict, total=False):
    """What else removal needs to know of an entry."""

    user: str
    folders: List[str]
    path: str
    stamp: str
    dependency: bool
    automatic: bool
    named: bool  # set-up added it, and asked for it by name
    work_folder: str  # finds set-up's own command in the package manager's log
    had_settings: bool
    wanted_by: List[str]


class _Recorded(TypedDict):
    kind: LedgerKind
    name: str
    before: Any  # None if the thing did not exist. Its form depends on the kind.
    after: Any


class Record(_Recorded, total=False):
    previous: Any  # what an earlier change of ours left
    edit: FileState  # somebody's version of a file that set-up created
    details: Details


class Kept(TypedDict):
    """An entry that removal left in place."""

    kind: LedgerKind
    name: str
    reason: str
    failed: bool


class Undone(TypedDict):
    undone: List[str]  # in words
    entries: List[str]  # each as "kind name"
    kept: List[Kept]
