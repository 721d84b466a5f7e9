"""Store the result of each proof (a trial run of a profiler) on the host, so that a rerun can skip it."""

from typing import Callable, List

from ..._common.errors import Failure
from ..types.measurements import Measured, StoredProof
from .store import STATE_FOLDER, Document

DOCUMENT = Document(STATE_FOLDER / "proofs.json", "proofs", format_number=1)


def kept() -> List[StoredProof]:
    try:
        return list(DOCUMENT.read())
    except (Failure, OSError):
        return []  # nothing is lost: the proof simply runs again


def keep(name: str, digest: str, measured: Measured) -> None:
    """Store a result. ``digest`` is a hash of what it depends on, and shows when it is out of date."""
    with DOCUMENT.locked():
        others = [proof for proof in kept() if proof["name"] != name]
        DOCUMENT.write([*others, {"name": name, "digest": digest, "measured": measured}])


def forget(is_outdated: Callable[[StoredProof], bool]) -> None:
    if any(map(is_outdated, kept())):
        with DOCUMENT.locked():
            DOCUMENT.write([proof for proof in kept() if not is_outdated(proof)])
