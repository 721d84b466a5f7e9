"""End every process that this one has started, even a daemon that has detached itself.

Call ``adopt`` first, so that orphans stay below this process.
"""

import contextlib
import ctypes
import glob
import os
import signal
import time
from typing import Dict, Iterable, List

PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 2  # for a job that is about to end by itself
GRACE_SECONDS = 5  # for a job to run its traps
KILL_SECONDS = 2  # a process that is stuck in a driver or on NFS outlives even SIGKILL
MAX_SECONDS = PATIENCE_SECONDS + GRACE_SECONDS + KILL_SECONDS


def adopt() -> None:
    """From now on an orphan becomes a child of this process, and not of init."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end() -> None:
    """Send SIGTERM, then SIGKILL. SIGTERM goes only once, so it hits nothing that a trap starts."""
    if have_ended(PATIENCE_SECONDS):
        return
    send(below(os.getpid()), signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS + KILL_SECONDS
    have_ended(GRACE_SECONDS)
    while not have_ended(0.02) and time.monotonic() < deadline:
        send(below(os.getpid()), signal.SIGKILL)


def send(pids: Iterable[int], signal_number: int) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, signal_number)


def below(top: int) -> Dict[int, int]:
    """Map each descendant to its parent. Parents come first, so that none lives to see its child fail."""
    children: Dict[int, List[int]] = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(path.split("/")[2]))
    found: Dict[int, int] = {}
    pending = [top]
    while pending:
        parent = pending.pop(0)
        pending += children.get(parent, [])
        found.update(dict.fromkeys(children.pop(parent, []), parent))
    return found


def have_ended(within_seconds: float) -> bool:
    deadline = time.monotonic() + within_seconds
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.02)
    except ChildProcessError:
        return True
