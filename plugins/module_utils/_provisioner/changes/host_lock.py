"""Make sure that only one run changes a host at a time, and wait for other package managers to finish."""

import contextlib
import fcntl
import os
import time
from typing import Callable, Iterator, Optional

from ..._common.errors import Failure
from ..readers import processes

# Root's alone, so that no user can stall a run by holding it.
LOCK_FILE = "/run/gpulab-profiling.lock"
OTHER_RUN_SECONDS = 1800
POLL_SECONDS = 0.25


def _wait_for_release(seconds: float, find_holder: Callable[[], Optional[str]]) -> Optional[str]:
    """Poll until nothing holds a lock or the time is up, and return what still holds it."""
    deadline = time.monotonic() + seconds
    holder = find_holder()
    while holder and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        holder = find_holder()
    return holder


@contextlib.contextmanager
def exclusive(path: str = LOCK_FILE) -> Iterator[None]:
    lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)

    def take() -> Optional[str]:
        try:
            # Unlike flock, this is not inherited by a child that hangs in somebody's home.
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return path
        return None

    try:
        if _wait_for_release(OTHER_RUN_SECONDS, take):
            raise Failure(f"another run still holds {path} after {OTHER_RUN_SECONDS} s", cause="another_run")
        yield
    finally:
        os.close(lock)


def wait_for_package_lock(seconds: int) -> None:
    """Wait for other package managers, up to a limit. Older apt and rpm would not wait, and dnf for ever."""
    holder = _wait_for_release(seconds, processes.package_lock_holder)
    if holder:
        raise Failure(
            f"{holder} still holds the package manager's lock after {seconds} s", cause="package_lock_timeout"
        )
