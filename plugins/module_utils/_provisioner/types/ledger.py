"""The types of a host's ledger: the JSON record of each change that we made, from which it is undone."""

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

    user: str  # whose home it is in
    folders: List[str]  # those made for a user's file
    path: str  # an alternative's link
    stamp: str  # the fingerprint of an unpacked archive
    dependency: bool  # it came only because another package needs it
    automatic: bool  # the package manager's mark, as our install left it
    named: bool  # set-up added it, and asked for it by name
    work_folder: str  # finds set-up's own command in the package manager's log
    had_settings: bool  # somebody had removed it and kept its settings, which a purge would delete
    wanted_by: List[str]  # other people's packages that named it before we installed it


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
