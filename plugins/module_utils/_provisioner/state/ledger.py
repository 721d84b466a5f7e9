"""The ledger: a host's record of each change that this collection made, and of what was there before.

Removal undoes the changes from it. Files are written through it too, so that each replaced one is backed up.
"""

import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import Any, Callable, Dict, List, Mapping, NamedTuple, Optional, Sequence, Set

from ..._common.errors import DamagedLedger, Failure
from ..types.ledger import Details, FileState, LedgerKind, Record
from .store import STATE_FOLDER, TEMPORARY_PREFIX, Document, make_folder, remove_file, write_atomically

FORMAT = 1
FIELDS = {"kind", "name", "before", "after"}


class Entry(NamedTuple):
    kind: LedgerKind
    name: str
    before: Any  # None: it did not exist
    after: Any
    details: Optional[Details] = None


class Ledger:
    """Every entry is on disk before its change is made, so a run that is cut off has hidden nothing."""

    def __init__(self, folder: Path = STATE_FOLDER) -> None:
        self._folder = folder
        self._document = Document(folder / "ledger.json", "entries", FORMAT)
        self._backups = folder / "backups"

    def entries(self, kind: Optional[LedgerKind] = None) -> List[Record]:
        try:
            entries = self._document.read()
        except Failure as error:
            raise DamagedLedger(str(error)) from error
        if not all(isinstance(entry, dict) and set(entry) >= FIELDS for entry in entries):
            raise DamagedLedger(f"{self._document.path} is damaged (an entry lacks a field)")
        return [_migrated(entry) for entry in entries if kind in (None, entry["kind"])]

    def user_files(self) -> Dict[str, str]:
        """Return the checksum of what we last wrote to each file in a user's home."""
        return {entry["name"]: entry["after"]["sha256"] for entry in self.entries("user_file")}

    def record(self, *changes: Entry) -> None:
        if not changes:
            return
        with self._document.locked():
            entries = {(entry["kind"], entry["name"]): entry for entry in self.entries()}
            for change in changes:
                key = change.kind, change.name
                entries[key] = _updated(entries.get(key), change)
            self._document.write(list(entries.values()))

    def forget(self, undone: List[Record]) -> None:
        keys = {(entry["kind"], entry["name"]) for entry in undone}
        if keys:
            with self._document.locked():
                left = [entry for entry in self.entries() if (entry["kind"], entry["name"]) not in keys]
                self._document.write(left)
                for checksum in _unneeded_backups(undone) - _checksums(left):
                    remove_file(self._backups / checksum)

    def superseded_backups(self) -> List[Path]:
        """List the backups of people's files that we replaced, and that no entry will put back."""
        known = _checksums(self.entries())
        return sorted(path for path in self._backups.glob("[0-9a-f]*") if path.name not in known)

    def discard_if_empty(self) -> None:
        """Delete the whole state folder, with backups and test results, once no entry is left."""
        if self._folder.exists() and not self.entries():
            shutil.rmtree(str(self._folder))

    def make_folders(self, folder: Path) -> None:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            self.record(Entry("folder", str(missing), None, True))
            make_folder(missing)

    def write_file(self, path: Path, content: bytes, mode: Optional[int] = None) -> None:
        """Record and write a file. A replaced one is backed up, and keeps its mode unless one is given."""
        self.make_folders(path.parent)
        mode = mode or (stat.S_IMODE(path.stat().st_mode) if path.is_file() else 0o644)
        self.record(Entry("file", str(path), self._back_up_file(path), {"sha256": sha256_of(content)}))
        remove_half_written(path.parent)
        write_atomically(path, content, mode)

    def write_link(self, path: Path, target: str) -> None:
        self.make_folders(path.parent)
        self.record(Entry("file", str(path), self._back_up_file(path), {"link": target}))
        link_atomically(path, target)

    def remove(self, path: Path) -> None:
        self.record(Entry("file", str(path), self._back_up_file(path), None))
        path.unlink()

    def back_up(self, content: bytes) -> str:
        """Keep a copy under its checksum, and return that."""
        with self._document.locked():
            make_folder(self._backups, 0o700)  # a source list may hold a password
            write_atomically(self._backups / sha256_of(content), content, 0o600)
        return sha256_of(content)

    def wrote(self, kind: LedgerKind, path: Path, state: Optional[FileState]) -> bool:
        """Say whether this version of a file is our own, and so needs no backup."""
        return any(entry["name"] == str(path) and is_ours(entry, state) for entry in self.entries(kind))

    def read_backup(self, checksum: str) -> bytes:
        content = (self._backups / checksum).read_bytes()
        if sha256_of(content) != checksum:
            raise Failure(f"its backup {self._backups / checksum} is damaged")
        return content

    def _back_up_file(self, path: Path) -> Optional[FileState]:
        if path.is_symlink() or not path.exists() or self.wrote("file", path, state_of(path)):
            return state_of(path)
        status = path.stat()
        return {
            "sha256": self.back_up(path.read_bytes()),
            "mode": stat.S_IMODE(status.st_mode),
            "uid": status.st_uid,
            "gid": status.st_gid,
        }


def _migrated(entry: Record) -> Record:
    """Give a package's entry the details that the first release did not store."""
    if entry["kind"] == "package":
        details = entry.get("details", {})
        entry["details"] = {"automatic": details.get("dependency", False), "work_folder": "", **details}
    return entry


def _updated(earlier: Optional[Record], change: Entry) -> Record:
    """Merge a change into a thing's entry. The first ``before`` is kept: that is what the host had."""
    first: Record = {"kind": change.kind, "name": change.name, "before": change.before, "after": None}
    entry: Record = {**(earlier or first), "after": change.after}
    if change.details:
        entry["details"] = {**entry.get("details", {}), **change.details}
    if earlier and change.kind in ("file", "user_file"):
        _note_edit(entry, earlier, change)
    if earlier and earlier["after"] != change.after:
        entry["previous"] = earlier["after"]
    return entry


def _note_edit(entry: Record, earlier: Record, change: Entry) -> None:
    """Note what somebody made of a file between two changes of ours, as removal must leave that version."""
    if change.after is None:
        entry.pop("edit", None)  # a setting has closed what the file opened, and removal must not reopen it
    if is_ours(earlier, content_of(change.before)):
        return
    entry.pop("edit", None)
    is_our_creation = change.kind == "file" and earlier["before"] is None and earlier["after"] is not None
    if not is_our_creation:
        entry["before"] = change.before
    elif change.before and change.after:
        entry["edit"] = change.before  # no "before", as it may still hold our lines and need our other files


def _checksums(entries: Sequence[Mapping[str, object]]) -> Set[str]:
    states = [entry.get(field) for entry in entries for field in ("before", "edit", "previous", "after")]
    return {state["sha256"] for state in states if isinstance(state, dict) and "sha256" in state}


def _unneeded_backups(undone: List[Record]) -> Set[str]:
    """Return the checksums whose backups may go: not of a version that was never put back, its only copy."""
    paths = [Path(entry["name"]) for entry in undone if entry["kind"] == "file"]
    on_disk = [{"after": state_of(path)} for path in paths]
    own = [{field: entry.get(field) for field in ("previous", "after")} for entry in undone]
    return _checksums([*on_disk, *own, *(entry for entry in undone if entry["kind"] == "user_file")])


def is_ours(entry: Record, state: Any) -> bool:
    """Say whether we left this state. ``previous`` counts, as a recorded change may never have been made."""
    return bool(state == entry["after"] or ("previous" in entry and state == entry["previous"]))


def content_of(before: Optional[FileState]) -> Optional[FileState]:
    """Drop the mode and owner from a file's state, to compare it with what ``state_of`` returns."""
    if not before:
        return None
    return {"link": before["link"]} if "link" in before else {"sha256": before["sha256"]}


def state_of(path: Path) -> Optional[FileState]:
    if path.is_symlink():
        return {"link": os.readlink(str(path))}
    return {"sha256": sha256_of(path.read_bytes() if path.is_file() else b"")} if path.exists() else None


def tree_fingerprint(folder: Path, is_ignored: Callable[[Path], bool] = lambda _path: False) -> str:
    """Hash a folder's file names, sizes and times. Moving it, or Python's caches, change nothing."""
    files = [path for path in sorted(folder.rglob("*")) if "__pycache__" not in path.parts]
    found = [(str(path.relative_to(folder)), path.lstat()) for path in files if not is_ignored(path)]
    traits = [(name, got.st_size, int(got.st_mtime)) for name, got in found if not stat.S_ISDIR(got.st_mode)]
    return sha256_of(ascii(traits).encode())[:16]


def link_atomically(path: Path, target: str) -> None:
    remove_half_written(path.parent)
    staged = path.with_name(f"{TEMPORARY_PREFIX}link")
    staged.symlink_to(target)
    staged.replace(path)


def remove_half_written(folder: Path) -> None:
    """Delete an interrupted run's temporary files. None is in use, as only one run changes a host at once."""
    for path in folder.glob(f"{TEMPORARY_PREFIX}*"):
        if path.is_symlink() or path.is_file():
            path.unlink()


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
