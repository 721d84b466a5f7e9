"""Make the temporary folder that a package manager works in, and clean up after interrupted runs.

One playbook run calls several modules, so the indexes that one downloads are kept for the next.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Optional

from ..._common.errors import Failure
from ..._common.temp_folders import is_noexec, own_place

PARENT = Path("/var/tmp")
# Hardening guides mount /var/tmp noexec. An archive is installed below /opt, so that must run programs.
PARENT_FOR_PROGRAMS = Path("/opt")
PREFIX = "gpulab-profiling-packages-"
# Below a work folder: the package indexes that the run's earlier call left, and that its next call gets.
CACHED_INDEXES = "cached/indexes"
# Below this, indexes fail with misleading errors, and dpkg may fail to write its own database.
MIN_FREE_MB = 100


@contextlib.contextmanager
def folder(*, runs_programs: bool = False, run_id: Optional[str] = None) -> Iterator[Path]:
    parent = PARENT
    if not os.access(PARENT, os.W_OK) or (runs_programs and is_noexec(str(PARENT))):
        parent = PARENT_FOR_PROGRAMS if os.access(PARENT_FOR_PROGRAMS, os.W_OK) else Path(own_place())
    os.umask(0o022)  # what is installed must be readable by every user, whatever root's habit
    with _temporary_folder(parent) as made:
        os.chmod(made, 0o755)  # apt downloads as the user _apt
        with _index_cache(Path(made, CACHED_INDEXES).parent, run_id):
            remove_abandoned()
            yield Path(made)


def index_cache_of(run_id: str) -> Path:
    """Return where a run's indexes are kept between module calls. The controller removes them at the end."""
    return PARENT / f"{PREFIX}run-{run_id}"


@contextlib.contextmanager
def _index_cache(own: Path, run_id: Optional[str]) -> Iterator[None]:
    """Move the run's indexes in for the block, and out after it. A failed move only costs a download."""
    with contextlib.suppress(OSError):
        if run_id and _is_ours(index_cache_of(run_id)):
            index_cache_of(run_id).rename(own)
    own.mkdir(0o700, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if run_id:
                own.rename(index_cache_of(run_id))


def cache_indexes(indexes: Path, work_folder: Path) -> None:
    shutil.rmtree(str(work_folder / CACHED_INDEXES), ignore_errors=True)
    with contextlib.suppress(OSError):
        indexes.rename(work_folder / CACHED_INDEXES)


def remove_abandoned() -> None:
    """Delete the folders of processes that are gone, and the indexes of other runs."""
    for path in (*PARENT.glob(f"{PREFIX}*"), *PARENT_FOR_PROGRAMS.glob(f"{PREFIX}*")):
        pid = path.name[len(PREFIX) :].partition("-")[0]
        with contextlib.suppress(OSError):
            if _is_ours(path) and not os.path.exists(f"/proc/{pid}"):
                # Moved first, so that a run that is still going gets all of its indexes or none.
                with _temporary_folder(path.parent) as doomed:
                    path.rename(Path(doomed, "abandoned"))


def _temporary_folder(parent: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=f"{PREFIX}{os.getpid()}-", dir=str(parent))


def _is_ours(path: Path) -> bool:
    return path.lstat().st_uid == os.geteuid()


def refuse_full_disk() -> None:
    for place in (str(PARENT), "/var/lib"):
        status = os.statvfs(place)
        free = status.f_bfree * status.f_frsize // 10**6
        if free < MIN_FREE_MB:
            raise Failure(
                f"{place} has {free} MB free, and installing needs at least {MIN_FREE_MB}", cause="disk_full"
            )
