"""Edit files and run VS Code in a user's home, with that user's rights and not root's.

Each edit is recorded, with a backup, in the host's ledger of changes, so that it can be undone.
"""

import os
import pwd
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional

from ..._common import as_user as _as_user
from ..._common import commands, shells
from ..._common.errors import Failure
from ..readers import homes
from ..state.ledger import Entry, sha256_of
from ..state.store import write_atomically
from ..types.ledger import Details, FileState
from .change_set import Changes

SECONDS = 30
EDITOR_SECONDS = 300
MAX_MIB = 1


def as_user(account: pwd.struct_passwd, work: Callable[[], Any], seconds: float = SECONDS) -> Any:
    """Call ``work`` in a child process that has only the user's rights, and return its result."""
    (result,) = _as_user.run_jobs([(account, lambda: {"value": work()})], seconds)
    if "error" in result:
        raise Failure(f"as {account.pw_name}: {result['error']}")
    return result["value"]


def edit(
    user: pwd.struct_passwd, path: Path, new_text: Callable[[Optional[str]], Optional[str]], changes: Changes
) -> None:
    """Rewrite a file with ``new_text``, which gets its text (None if absent) and returns None to leave it."""
    found = as_user(user, lambda: read(path))
    before = found["text"]
    after = new_text(before)
    if after is None or after == before:
        return
    content = after.encode(errors="surrogateescape")
    old = None if before is None else before.encode(errors="surrogateescape")
    if changes.announce_content(str(path), old or b"", content):
        kept: Optional[FileState] = None if old is None else {"sha256": sha256_of(old)}
        if old is not None and not changes.ledger.wrote("user_file", path, kept):
            changes.ledger.back_up(old)
        made: Details = {"folders": found["folders"]} if found["folders"] else {}
        details: Details = {"user": user.pw_name, **made}
        changes.ledger.record(Entry("user_file", str(path), kept, {"sha256": sha256_of(content)}, details))
        as_user(user, lambda: write(path, content))


def read(path: Path) -> Dict[str, Any]:
    """Read a file's text, or list the folders above it that do not exist, deepest first."""
    if not os.path.lexists(path):
        return {"text": None, "folders": [str(folder) for folder in path.parents if not folder.exists()]}
    with open(path, "rb") as file:
        content = file.read(MAX_MIB * 2**20 + 1)
    if len(content) > MAX_MIB * 2**20:
        raise Failure(f"{path} is larger than {MAX_MIB} MiB")
    return {"text": content.decode(errors="surrogateescape"), "folders": []}


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Through a link, as people keep such files in a repository of their own.
    real = path.resolve()
    write_atomically(real, content, real.stat().st_mode & 0o777 if real.exists() else 0o644)


def editors_of(user: pwd.struct_passwd) -> List[Dict[str, Any]]:
    return list(as_user(user, lambda: homes.editors(user.pw_dir)))


def run_editor(user: pwd.struct_passwd, editor: Dict[str, Any], *arguments: str) -> None:
    argv = [editor["command"], "--extensions-dir", editor["extensions"], *arguments]
    seconds = EDITOR_SECONDS + shells.MAX_SECONDS
    as_user(user, lambda: commands.output_of(argv, EDITOR_SECONDS, shells.environment(user)), seconds)
