"""A bed that outlives the command that started it, kept up by a process of its own."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .bed import Bed
from .playbook import write_inventory
from .shell import REPOSITORY, BedError, wait_until

INVENTORY = "inventory.json"
# Locked for as long as its process lives, so that a stale id is never signalled.
KEEPER = "keeper.pid"


def up(folder: Path, kinds: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if _is_up(folder):
        raise BedError(f"a bed is already up in {folder}")
    (folder / INVENTORY).unlink(missing_ok=True)
    log = folder / "keeper.log"
    with log.open("w") as output:
        keeper = subprocess.Popen(
            [sys.executable, "-m", __package__, "keep", f"--dir={folder}", *kinds],
            cwd=REPOSITORY,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while not (folder / INVENTORY).exists():
        if keeper.poll() is not None:
            raise BedError(log.read_text())
        time.sleep(0.2)


def keep(folder: Path, kinds: Sequence[str]) -> None:
    """Keep the hosts up until told to end."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / KEEPER).open("w") as pid_file:
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        print(os.getpid(), file=pid_file, flush=True)
        with Bed() as bed:
            (folder / "requests.log").unlink(missing_ok=True)
            (folder / "requests.log").symlink_to(bed.mirror.log)
            write_inventory(folder / "inventory.new", bed.start_all(*kinds))
            (folder / "inventory.new").rename(folder / INVENTORY)
            while True:
                signal.pause()


def down(folder: Path) -> None:
    if _is_up(folder):
        os.kill(int((folder / KEEPER).read_text()), signal.SIGTERM)
        wait_until(lambda: not _is_up(folder), "the hosts to stop", seconds=300)
    (folder / INVENTORY).unlink(missing_ok=True)


def _is_up(folder: Path) -> bool:
    try:
        with (folder / KEEPER).open() as pid_file:
            fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
