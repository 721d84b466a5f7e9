"""Store on the host that its package sources had nothing better than its fallback, to spare asking again."""

import time
from typing import Dict, List, Optional

from ..._common.errors import Failure
from ..types.packages import SourceCheck
from .store import STATE_FOLDER, Document

DOCUMENT = Document(STATE_FOLDER / "sources.json", "check", format_number=1, content_type=dict, mode=0o600)


def kept() -> Optional[SourceCheck]:
    try:
        return DOCUMENT.read() or None
    except (Failure, OSError):
        return None  # nothing is lost: the sources are asked again


def keep(digest: str, passed_over: Dict[str, List[List[str]]]) -> None:
    with DOCUMENT.locked():
        DOCUMENT.write({"time": int(time.time()), "digest": digest, "passed_over": passed_over})
