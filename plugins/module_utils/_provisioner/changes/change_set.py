"""Make a module's changes to a host: only what differs, with a diff, and nothing in check mode.

Each change is first recorded in the host's ledger, the file from which it can be undone later.
"""

import contextlib
import os
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, Optional

from ..._common.errors import reported_by, without_secrets
from ..._common.files import is_program_of
from ..state.ledger import Entry, Ledger
from . import host_lock


class Changes:
    def __init__(self, *, check_mode: bool, ledger: Optional[Ledger] = None) -> None:
        self.check_mode = check_mode
        self.ledger = ledger or Ledger()
        self._diff: List[Dict[str, str]] = []

    def make(self, entry: Entry, change: Callable[[], object]) -> None:
        """Record the entry and call ``change``, unless the entry's before and after are the same."""
        if entry.before != entry.after:
            before = "" if entry.before is None else f"{entry.before}\n"
            if self.announce(f"{entry.kind} {entry.name}", before, f"{entry.after}\n"):
                self.ledger.record(entry)
                change()

    def write_file(self, path: Path, content: bytes, *, executable: bool = False) -> None:
        """Give a file this content. A link at that path is replaced, never followed."""
        before = path.read_bytes() if path.exists() and not path.is_symlink() else b""
        differs = before != content or (executable and not is_program_of(path, os.geteuid()))
        if differs and self.announce_content(str(path), before, content):
            # A source list of ours can repeat an address, password and all, from one that is root's alone.
            text = content.decode(errors="replace")
            private = not before and without_secrets(text) != text
            self.ledger.write_file(path, content, 0o755 if executable else 0o600 if private else None)

    def remove(self, path: Path) -> None:
        if os.path.lexists(path) and self.announce(str(path), "present\n", ""):
            self.ledger.remove(path)

    def write_link(self, path: Path, target: str) -> None:
        before = f"link to {os.readlink(str(path))}\n" if path.is_symlink() else ""
        after = f"link to {target}\n"
        if before != after and self.announce(str(path), before, after):
            self.ledger.write_link(path, target)

    def announce_content(self, subject: str, before: bytes, after: bytes) -> bool:
        return self.announce(subject, _shown(before), _shown(after))

    def announce(self, subject: str, before: str, after: str) -> bool:
        """Add a change to the diff, and say whether to make it."""
        self._diff.append(
            {"before_header": subject, "after_header": subject, "before": before, "after": after}
        )
        return not self.check_mode

    def result(self) -> Dict[str, Any]:
        return {"changed": bool(self._diff), "diff": self._diff}


@contextlib.contextmanager
def changing(module: Any) -> Iterator[Changes]:
    """Lock the host for the block, so that no other run comes between a check and its change.

    An error in the block fails the module with a message.
    """
    with reported_by(module), contextlib.ExitStack() as stack:
        if not module.check_mode:
            stack.enter_context(host_lock.exclusive())
        yield Changes(check_mode=module.check_mode)


def _shown(content: bytes) -> str:
    if b"\0" in content:
        return f"({len(content)} bytes of binary data)\n"
    return without_secrets(content.decode(errors="replace"))
