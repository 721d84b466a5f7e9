"""Write in a user's home with that user's rights, and record it in the host's ledger."""

import os
import pwd
from pathlib import Path
from typing import Any, Callable, Dict, Optional

from . import _as_user
from ._changes import Changes
from ._errors import Failure
from ._state.ledger import Entry, sha256_of
from ._state.store import write_atomically

SECONDS = 30


def as_user(
    account: pwd.struct_passwd, work: Callable[[], Dict[str, Any]], seconds: float = SECONDS
) -> Dict[str, Any]:
    (result,) = _as_user.run_jobs([(account, work)], seconds)
    if "error" in result:
        raise Failure(f"as {account.pw_name}: {result['error']}")
    return result


def edit(
    user: pwd.struct_passwd, path: Path, new_text: Callable[[Optional[str]], Optional[str]], changes: Changes
) -> None:
    """``new_text`` gets the file's text, or None when there is no file, and gives what it should be."""

    def read() -> Dict[str, Any]:
        return {"text": path.read_bytes().decode(errors="surrogateescape") if os.path.lexists(path) else None}

    before = as_user(user, read)["text"]
    after = new_text(before)
    if after is None or after == before:
        return
    content = after.encode(errors="surrogateescape")

    def write() -> Dict[str, Any]:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Through a link, as people keep such files in a repository of their own.
        real = path.resolve()
        write_atomically(real, content, real.stat().st_mode & 0o777 if real.exists() else 0o644)
        return {}

    old = None if before is None else before.encode(errors="surrogateescape")
    if changes.announce_content(str(path), old or b"", content):
        kept = None if old is None else {"sha256": changes.ledger.back_up(old)}
        changes.ledger.record(
            Entry("user_file", str(path), kept, {"sha256": sha256_of(content), "user": user.pw_name})
        )
        as_user(user, write)
