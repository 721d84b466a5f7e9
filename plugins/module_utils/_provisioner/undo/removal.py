"""Undo the changes in a host's ledger, its record of what this collection did there.

The order leaves the host working wherever the run is interrupted.
"""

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

Undoer = Callable[[Record, Gone], Optional[Step]]
# Access is closed first. Links go before the packages whose folders they lie in.
BEFORE_PACKAGES: Dict[LedgerKind, Undoer] = {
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
AFTER_PACKAGES: Dict[LedgerKind, Undoer] = {
    "tree": files.tree,
    "alternative": system.alternative,
    "architecture": packages.architecture,
}
OF_SOURCES: Dict[LedgerKind, Undoer] = {"file": files.file, "rpm_key": packages.rpm_key}
LAST: Dict[LedgerKind, Undoer] = {"folder": files.folder, "group": system.group}
KNOWN = {*BEFORE_PACKAGES, "package", *AFTER_PACKAGES, *OF_SOURCES, *LAST}
SOURCE_FILE = re.compile(r"/etc/(apt|yum\.repos\.d|zypp|pki/rpm-gpg)/")


def undo(entries: Sequence[Record], changes: Changes, lock_timeout: int) -> Undone:
    """Undo the entries, and return what was done and what stays. One entry's failure stops no other."""
    removal = _Removal(changes)
    newest_first = list(reversed(entries))
    of_sources = [entry for entry in newest_first if _is_of_a_source(entry)]
    others = [entry for entry in newest_first if not _is_of_a_source(entry)]
    removal.put_edits_back([entry for entry in entries if entry["kind"] == "file"])
    removal.undo_kinds(others, BEFORE_PACKAGES)
    # A package manager leaves a folder of its own if one of ours is still inside it.
    removal.undo_kinds(others, {"folder": files.folder}, is_last_try=False)
    removal.remove_packages([entry for entry in others if entry["kind"] == "package"], lock_timeout)
    removal.undo_kinds(others, AFTER_PACKAGES)
    removal.remove_sources(of_sources)
    # A group is last, as it stays with any file that belongs to it.
    removal.undo_kinds(others, LAST)
    for entry in others:
        if entry["kind"] not in KNOWN:
            removal.keep(entry, "only a newer gpulab.profiling can undo it")
    # A failure here ends the removal, so that the backups are not discarded with the ledger.
    removal.take(files.superseded_versions())
    return removal.outcome()


def empty_shared_folder(changes: Changes) -> Undone:
    """Undo a shared folder's own ledger. The modulefiles go first, so that none leads nowhere."""
    removal = _Removal(changes)
    kinds: Dict[LedgerKind, Undoer] = {"file": files.file, "tree": files.tree, "folder": files.folder}
    removal.undo_kinds(list(reversed(changes.ledger.entries())), kinds)
    return removal.outcome()


def _is_of_a_source(entry: Record) -> bool:
    return entry["kind"] == "rpm_key" or (entry["kind"] == "file" and bool(SOURCE_FILE.match(entry["name"])))


def _through_linked_folders(path: str) -> str:
    """Resolve the links among a path's folders, as a package may list /lib/x for /usr/lib/x."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class _Removal:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.gone: Gone = set()
        self.undone: List[str] = []
        self.kept: List[Kept] = []

    def outcome(self) -> Undone:
        done = sorted(f"{kind} {name}" for kind, name in self.gone if kind != "path")
        return {"undone": self.undone, "entries": done, "kept": self.kept}

    def keep(self, entry: Record, why: object, *, failed: bool = False) -> None:
        reason = without_secrets(str(why))
        self.kept.append({"kind": entry["kind"], "name": entry["name"], "reason": reason, "failed": failed})

    def put_edits_back(self, entries: Sequence[Record]) -> None:
        for entry in entries:
            try:
                edit = files.replaced_edit(entry)
                if edit:
                    self.take(edit, self._follow_up(entry))
            except (Failure, OSError) as error:
                self.keep(entry, error, failed=True)

    def undo_kinds(
        self, entries: Sequence[Record], table: Dict[LedgerKind, Undoer], *, is_last_try: bool = True
    ) -> None:
        for kind, undo_one in table.items():
            left = [
                entry for entry in entries if entry["kind"] == kind and (kind, entry["name"]) not in self.gone
            ]
            self._forget([entry for entry in left if self._try(entry, undo_one, is_last_try=is_last_try)])

    def _try(self, entry: Record, undo_one: Undoer, *, is_last_try: bool) -> bool:
        try:
            if entry["kind"] == "group":
                system.require_unused(entry["name"], self.kept)
            system.require_slurm_does_not_run(entry["name"])
            self.take(undo_one(entry, self.gone), self._follow_up(entry))
        except (Stays, Failure, OSError) as error:
            if is_last_try:
                self.keep(entry, error, failed=not isinstance(error, Stays))
            return False
        self.gone.add((entry["kind"], entry["name"]))
        return True

    def _follow_up(self, entry: Record) -> Optional[Step]:
        """Return the reload that undoing this file needs, even if an interrupted run has removed the file."""
        if entry["kind"] == "file" and not self._changes.check_mode:
            ledger.remove_half_written(Path(entry["name"]).parent)
        if entry["name"] == counters.OPTION_FILE and initramfs.images():
            return Step("rebuild the initramfs", initramfs.rebuild)
        if entry["name"] == health_timer.SERVICE and health_timer.systemd_is_running():
            return Step("reload systemd", lambda: health_timer.systemctl("daemon-reload"))
        if entry["name"] == libraries.CUPTI_CONFIGURATION:
            return Step("run ldconfig", lambda: commands.output_of(["ldconfig"], libraries.LDCONFIG_SECONDS))
        return None

    def take(self, *steps: Optional[Step]) -> None:
        """Run the steps, or in check mode only note what they would delete."""
        for step in filter(None, steps):
            if self._changes.check_mode:
                self.gone.update(("path", _through_linked_folders(path)) for path in step.deletes)
            else:
                step.run()
            self._changes.announce("removal", f"{step.description}\n", "")
            self.undone.append(step.description)

    def _forget(self, entries: List[Record]) -> None:
        if not self._changes.check_mode:
            self._changes.ledger.forget(entries)

    def remove_packages(self, entries: List[Record], lock_timeout: int) -> None:
        if not entries:
            return
        try:
            host_lock.wait_for_package_lock(lock_timeout)
            if dpkg_repair.is_needed():
                self.take(Step("finish what dpkg was doing", dpkg_repair.repair))
            with scratch.folder() as folder:
                plan = packages.PackageRemoval(entries, folder, lock_timeout)
                if plan.going:
                    description = f"remove the packages {' '.join(plan.going)}"
                    self.take(Step(description, plan.remove, plan.paths()))
            done = [entry for entry in entries if entry["name"] not in plan.reasons]
            if package_manager() == "apt" and not self._changes.check_mode:
                apt_keep.write([left for left in self._changes.ledger.entries("package") if left not in done])
        except (Failure, OSError) as error:
            for entry in entries:
                self.keep(entry, error, failed=True)
            return
        for entry in entries:
            if entry["name"] in plan.reasons:
                self.keep(entry, plan.reasons[entry["name"]])
        self.gone.update(("package", entry["name"]) for entry in done)
        self._forget(done)

    def remove_sources(self, entries: List[Record]) -> None:
        """Remove all repository files and keys, or none: a list without its key would break apt."""
        staying = [f"the architecture {kept['name']}" for kept in self.kept if kept["kind"] == "architecture"]
        edited = [entry for entry in entries if entry["kind"] == "file" and files.is_edited(entry)]
        staying += [entry["name"] for entry in edited]
        if not staying:
            self.undo_kinds(entries, OF_SOURCES)
            return
        for entry in entries:
            self.keep(entry, files.EDITED if entry in edited else f"{staying[0]} stays, and may need it")
