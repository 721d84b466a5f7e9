"""What earlier runs gave this host, by its ledger."""

from typing import Dict, List, Optional, cast

from ..._common.errors import Failure
from ..packages import source_files
from ..readers import accounts, installed_packages
from ..state.ledger import Ledger
from ..types.facts import LedgerEntry, LedgerFacts
from ..types.ledger import LedgerKind, Record


class Given:
    """A ledger that cannot be read is a fact like any other."""

    def __init__(self) -> None:
        self._entries: List[Record] = []
        self._user_files: Dict[str, str] = {}
        self._error: Optional[str] = None
        try:
            self._entries, self._user_files = Ledger().entries(), Ledger().user_files()
        except (Failure, OSError) as error:
            self._error = str(error)
        self.members = list(dict.fromkeys(name.partition(":")[2] for name in self._names("member")))
        self.trees = self._names("tree")

    def _names(self, kind: LedgerKind) -> List[str]:
        return [entry["name"] for entry in self._entries if entry["kind"] == kind]

    def describe(self, with_list: bool) -> LedgerFacts:
        listed = self._entries if with_list else []
        return {
            "entries": None if self._error else len(self._entries),
            "error": self._error,
            "user_files": self._user_files,
            "lost_sources": [] if self._error else sorted(map(str, source_files.lost(Ledger()))),
            "list": list(map(_listed, listed)),
            "unknown_users": [name for name in self.members if with_list and not accounts.exists(name)],
        }

    def unfinished_packages(self, manager: Optional[str]) -> Dict[str, bool]:
        """Whether each is one that we were installing."""
        return {name: name in self._names("package") for name in installed_packages.unfinished(manager)}


def _listed(entry: Record) -> LedgerEntry:
    usual = {"kind": entry["kind"], "name": entry["name"], "user": None, "dependency": False}
    return cast(LedgerEntry, {**usual, **entry.get("details", {})})
