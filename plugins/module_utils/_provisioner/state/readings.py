"""Keep what slow programs such as ldd said of files, for as long as none of those files has changed."""

import contextlib
import os
from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional

from ..._common.errors import Failure
from ..._common.files import cache_key
from ..._common.scheduler import boot_id
from ..._common.typing_compat import TypedDict
from .store import STATE_FOLDER, Document

# It names users' own copies of the tools, so it is root's alone.
DOCUMENT = Document(
    STATE_FOLDER / "readings.json", "readings", format_number=1, content_type=dict, mode=0o600
)


class Reading(TypedDict):
    value: Any
    files: List[str]
    stamp: str


Readings = Dict[str, Reading]


def _stamp(files: Iterable[str]) -> str:
    """A file that comes or goes changes it too. So does a boot, as the kernel bears on what starts."""
    return boot_id() + cache_key(filter(os.path.exists, files))


def taken(value: object, files: Iterable[str]) -> Reading:
    names = sorted(set(files))
    return {"value": value, "files": names, "stamp": _stamp(names)}


def is_current(reading: Optional[Reading]) -> bool:
    return bool(reading and reading["stamp"] == _stamp(reading["files"]))


def remembered(readings: Readings, name: str, files: Iterable[str], read: Callable[[], Any]) -> Any:
    """Return what ``read`` gives, which must be plain JSON and depend only on these files."""
    if not is_current(readings.get(name)):
        before = taken(None, files)  # first, so that a change during the reading outdates it
        readings[name] = {**before, "value": read()}
    return readings[name]["value"]


@contextlib.contextmanager
def kept(*, is_used: bool) -> Iterator[Readings]:
    """Yield the stored readings to use and update. A host that set-up never changed stays untouched."""
    is_used = is_used and os.geteuid() == 0 and STATE_FOLDER.is_dir()
    stored: Readings = {}
    with contextlib.suppress(Failure, OSError):
        stored = DOCUMENT.read() if is_used else {}
    readings = dict(stored)
    yield readings
    if is_used and readings != stored:
        with contextlib.suppress(OSError), DOCUMENT.locked():  # nothing is lost: the next run reads again
            DOCUMENT.write({name: reading for name, reading in readings.items() if is_current(reading)})
