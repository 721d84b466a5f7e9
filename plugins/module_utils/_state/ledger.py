"""The record of what the collection changed on a host, and what was there before."""

import hashlib
import os
import stat
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional

from .store import STATE_FOLDER, Document, make_folder, write_atomically

FORMAT = 1


class Entry(NamedTuple):
    kind: str
    name: str
    before: Any  # None: it did not exist
    after: Any


class Ledger:
    """Every entry is on disk before its change is made, so a run that is cut off has hidden nothing."""

    def __init__(self, folder: Path = STATE_FOLDER) -> None:
        self._document = Document(folder / "ledger.json", "entries", FORMAT)
        self._backups = folder / "backups"

    def entries(self) -> List[Dict[str, Any]]:
        return list(self._document.read())

    def user_files(self) -> Dict[str, str]:
        """The checksum of what was last written to each file in a user's home."""
        written = [entry for entry in self.entries() if entry["kind"] == "user_file"]
        return {entry["name"]: entry["after"]["sha256"] for entry in written}

    def record(self, *changes: Entry) -> None:
        """A thing that is changed again keeps its first ``before``: that is what the host had."""
        if not changes:
            return
        with self._document.locked():
            entries = {(entry["kind"], entry["name"]): entry for entry in self.entries()}
            for change in changes:
                entries.setdefault((change.kind, change.name), change._asdict())["after"] = change.after
            self._document.write(list(entries.values()))

    def make_folders(self, folder: Path) -> None:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            self.record(Entry("folder", str(missing), None, True))
            make_folder(missing)

    def write_file(self, path: Path, content: bytes, mode: Optional[int] = None) -> None:
        """A file that is replaced keeps its mode unless one is given, and a copy of it is kept."""
        self.make_folders(path.parent)
        mode = mode or (stat.S_IMODE(path.stat().st_mode) if path.is_file() else 0o644)
        self.record(Entry("file", str(path), self._preserve(path), {"sha256": sha256_of(content)}))
        write_atomically(path, content, mode)

    def write_link(self, path: Path, target: str) -> None:
        self.make_folders(path.parent)
        self.record(Entry("file", str(path), self._preserve(path), {"link": target}))
        staged = path.with_name(f".gpulab-profiling-{os.getpid()}")
        staged.symlink_to(target)
        staged.replace(path)

    def remove(self, path: Path) -> None:
        self.record(Entry("file", str(path), self._preserve(path), None))
        path.unlink()

    def back_up(self, content: bytes) -> str:
        """Keep a copy under its checksum, and return that."""
        with self._document.locked():
            make_folder(self._backups, 0o700)  # a source list may hold a password
            write_atomically(self._backups / sha256_of(content), content, 0o600)
        return sha256_of(content)

    def _preserve(self, path: Path) -> Optional[Dict[str, Any]]:
        if path.is_symlink():
            return {"link": os.readlink(str(path))}
        if not path.exists():
            return None
        status = path.stat()
        return {
            "sha256": self.back_up(path.read_bytes()),
            "mode": stat.S_IMODE(status.st_mode),
            "uid": status.st_uid,
            "gid": status.st_gid,
        }


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
