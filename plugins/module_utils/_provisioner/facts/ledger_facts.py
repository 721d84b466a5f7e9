"""Read the ledger, the host's record of what set-up has changed, for the module ``host_facts``."""

import functools
from typing import Dict, List, Optional, cast

from ..._common.errors import Failure
from ..packages import source_files
from ..readers import accounts, installed_packages
from ..state import readings
from ..state.ledger import Ledger
from ..types.facts import LedgerEntry, LedgerFacts
from ..types.ledger import LedgerKind, Record


class EarlierChanges:
    """The ledger's content. One that cannot be read is reported in the facts, and fails nothing."""

    def __init__(self) -> None:
        self._entries: List[Record] = []
        self._user_files: Dict[str, str] = {}
        self._error: Optional[str] = None
        try:
            self._entries, self._user_files = Ledger().entries(), Ledger().user_files()
        except (Failure, OSError) as error:
            self._error = str(error)
        # The users whom set-up added to a group, and the folders into which it unpacked an archive.
        self.members = list(dict.fromkeys(name.partition(":")[2] for name in self._names("member")))
        self.trees = self._names("tree")

    def _names(self, kind: LedgerKind) -> List[str]:
        return [entry["name"] for entry in self._entries if entry["kind"] == kind]

    def describe(self, *, list_entries: bool) -> LedgerFacts:
        listed = self._entries if list_entries else []
        return {
            "entries": None if self._error else len(self._entries),
            "error": self._error,
            "user_files": self._user_files,
            "lost_sources": [] if self._error else sorted(map(str, source_files.lost(Ledger()))),
            "list": list(map(_as_fact, listed)),
            "unknown_users": [name for name in self.members if list_entries and not accounts.exists(name)],
        }

    def unfinished_packages(self, manager: Optional[str], stored: readings.Readings) -> Dict[str, bool]:
        """Map each package that dpkg has not finished to whether set-up was installing it."""
        read = functools.partial(installed_packages.unfinished, manager)
        unfinished = readings.remembered(stored, "unfinished", installed_packages.DATABASES, read)
        return {name: name in self._names("package") for name in unfinished}


def _as_fact(entry: Record) -> LedgerEntry:
    usual = {"kind": entry["kind"], "name": entry["name"], "user": None, "dependency": False}
    return cast(LedgerEntry, {**usual, **entry.get("details", {})})
