"""Undo ledger entries, in an order that leaves the host working wherever it is cut off."""

import os
import re
from pathlib import Path
from typing import Callable, Dict, List, Optional, Sequence

from ..._common import commands
from ..._common.errors import Failure, without_secrets
from ..changes import host_lock
from ..changes.change_set import Changes
from ..packages import apt_keep, dpkg_repair, scratch
from ..readers import counters, health_timer, initramfs, libraries
from ..readers.system import package_manager
from ..state import ledger
from ..types.ledger import Kept, LedgerKind, Record, Undone
from . import files, homes, packages, system
from .step import Gone, Stays, Step

Undo = Callable[[Record, Gone], Optional[Step]]
# Access is closed first. Links go before the packages whose folders they lie in.
BEFORE_PACKAGES: Dict[LedgerKind, Undo] = {
    "timer": system.timer,
    "port": system.port,
    "device": system.device,
    "sysctl": system.kernel_setting,
    "member": system.member,
    "extension": homes.extension,
    "user_file": homes.user_file,
    "file": files.file,
    "shared_file": files.shared_file,
    "alternative_choice": system.alternative_choice,
}
AFTER_PACKAGES: Dict[LedgerKind, Undo] = {
    "tree": files.tree,
    "alternative": system.alternative,
    "architecture": packages.architecture,
}
OF_SOURCES: Dict[LedgerKind, Undo] = {"file": files.file, "rpm_key": packages.rpm_key}
LAST: Dict[LedgerKind, Undo] = {"folder": files.folder, "group": system.group}
KNOWN = {*BEFORE_PACKAGES, "package", *AFTER_PACKAGES, *OF_SOURCES, *LAST}
SOURCE_FILE = re.compile(r"/etc/(apt|yum\.repos\.d|zypp|pki/rpm-gpg)/")


def undo(entries: Sequence[Record], changes: Changes, lock_timeout: int) -> Undone:
    """One entry's failure stops no other."""
    removal = _Removal(changes)
    newest_first = list(reversed(entries))
    of_sources = [entry for entry in newest_first if _is_of_a_source(entry)]
    others = [entry for entry in newest_first if not _is_of_a_source(entry)]
    removal.put_edits_back(entries)
    removal.each(others, BEFORE_PACKAGES)
    # A package manager leaves a folder of its own if one of ours is still inside it.
    removal.each(others, {"folder": files.folder}, is_last_try=False)
    removal.packages([entry for entry in others if entry["kind"] == "package"], lock_timeout)
    removal.each(others, AFTER_PACKAGES)
    removal.sources(of_sources)
    # A group is last, as it stays with any file that belongs to it.
    removal.each(others, LAST)
    for entry in (entry for entry in others if entry["kind"] not in KNOWN):
        removal.keep(entry, "only a newer gpulab.profiling can undo it")
    removal.keep_superseded_versions()
    done = sorted(f"{kind} {name}" for kind, name in removal.gone if kind != "path")
    return {"undone": removal.undone, "entries": done, "kept": removal.kept}


def _is_of_a_source(entry: Record) -> bool:
    return entry["kind"] == "rpm_key" or (entry["kind"] == "file" and bool(SOURCE_FILE.match(entry["name"])))


def _through_linked_folders(path: str) -> str:
    """A package may list /lib/x for /usr/lib/x."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class _Removal:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.gone: Gone = set()
        self.undone: List[str] = []
        self.kept: List[Kept] = []

    def keep(self, entry: Record, why: object, failed: bool = False) -> None:
        reason = without_secrets(str(why))
        self.kept.append({"kind": entry["kind"], "name": entry["name"], "reason": reason, "failed": failed})

    def keep_superseded_versions(self) -> None:
        """A failure here ends the removal, so that the ledger's folder is not discarded with them."""
        for step in filter(None, [files.superseded_versions()]):
            self._take(step)

    def put_edits_back(self, entries: Sequence[Record]) -> None:
        for entry in (entry for entry in entries if entry["kind"] == "file"):
            try:
                edit = files.replaced_edit(entry)
                for step in filter(None, [edit, edit and self._follow_up(entry)]):
                    self._take(step)
            except (Failure, OSError) as error:
                self.keep(entry, error, failed=True)

    def each(
        self, entries: Sequence[Record], table: Dict[LedgerKind, Undo], is_last_try: bool = True
    ) -> None:
        for kind, undo_one in table.items():
            left = [
                entry for entry in entries if entry["kind"] == kind and (kind, entry["name"]) not in self.gone
            ]
            self._forget([entry for entry in left if self._try(entry, undo_one, is_last_try)])

    def _try(self, entry: Record, undo_one: Undo, is_last_try: bool) -> bool:
        try:
            if entry["kind"] == "group":
                system.require_unused(entry["name"], self.kept)
            for step in filter(None, [undo_one(entry, self.gone), self._follow_up(entry)]):
                self._take(step)
        except (Stays, Failure, OSError) as error:
            if is_last_try:
                self.keep(entry, error, failed=not isinstance(error, Stays))
            return False
        self.gone.add((entry["kind"], entry["name"]))
        return True

    def _follow_up(self, entry: Record) -> Optional[Step]:
        """Taken even if the file is gone already: the run that removed it may have been cut off."""
        if entry["kind"] == "file" and not self._changes.check_mode:
            ledger.remove_half_written(Path(entry["name"]).parent)
        if entry["name"] == counters.OPTION_FILE and initramfs.images():
            return Step("rebuild the initramfs", initramfs.rebuild)
        if entry["name"] == health_timer.SERVICE and health_timer.has_booted():
            return Step("reload systemd", lambda: health_timer.systemctl("daemon-reload"))
        if entry["name"] == libraries.CUPTI_CONFIGURATION:
            return Step("run ldconfig", lambda: commands.output_of(["ldconfig"], libraries.LDCONFIG_SECONDS))
        return None

    def _take(self, step: Step) -> None:
        if self._changes.check_mode:
            self.gone.update(("path", _through_linked_folders(path)) for path in step.deletes)
        else:
            step.take()
        self._changes.announce("removal", f"{step.words}\n", "")
        self.undone.append(step.words)

    def _forget(self, entries: List[Record]) -> None:
        if not self._changes.check_mode:
            self._changes.ledger.forget(entries)

    def packages(self, entries: List[Record], lock_timeout: int) -> None:
        if not entries:
            return
        try:
            host_lock.wait_for_package_lock(lock_timeout)
            if dpkg_repair.is_needed():
                self._take(Step("finish what dpkg was doing", dpkg_repair.repair))
            with scratch.folder() as folder:
                judged = packages.Packages(entries, folder, lock_timeout)
                if judged.going:
                    words = f"remove the packages {' '.join(judged.going)}"
                    self._take(Step(words, judged.remove, judged.paths()))
            done = [entry for entry in entries if entry["name"] not in judged.reasons]
            if package_manager() == "apt" and not self._changes.check_mode:
                apt_keep.write([left for left in self._changes.ledger.entries("package") if left not in done])
        except (Failure, OSError) as error:
            for entry in entries:
                self.keep(entry, error, failed=True)
            return
        for entry in (entry for entry in entries if entry["name"] in judged.reasons):
            self.keep(entry, judged.reasons[entry["name"]])
        self.gone.update(("package", entry["name"]) for entry in done)
        self._forget(done)

    def sources(self, entries: List[Record]) -> None:
        """All or none: a list without its key, or an architecture without its list, would break apt."""
        staying = [f"the architecture {kept['name']}" for kept in self.kept if kept["kind"] == "architecture"]
        edited = [entry for entry in entries if entry["kind"] == "file" and files.is_edited(entry)]
        staying += [entry["name"] for entry in edited]
        if not staying:
            self.each(entries, OF_SOURCES)
            return
        for entry in entries:
            self.keep(entry, files.EDITED if entry in edited else f"{staying[0]} stays, and may need it")
