"""The folder in which the copies of a capture meet each other, and the snapshots of their job.

Nodes share nothing but a disk, so all goes through small JSON files, which only the job's owner can open.
No file holds a secret, and no copy depends on another to run its program.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import threading
import time
import uuid
from pathlib import Path
from typing import Any

from .membership import Member

BEAT_SECONDS = 2
LOST_SECONDS = 20  # without a heartbeat
ABANDONED_SECONDS = 120  # by the files' times, so it allows for clocks that differ and for NFS's caches


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._heard: dict[int, tuple[object, float]] = {}  # each rank's last beat, and the silence since
        self._looked = time.monotonic()

    def write(self, name: str, content: object, *, only_first: bool = False) -> bool:
        """Write a file in one step, and say whether that worked. With ``only_first``, one writer wins."""
        draft = self.path / f".{uuid.uuid4().hex}"
        try:
            draft.write_text(json.dumps(content), "utf-8")
            (os.link if only_first else os.replace)(draft, self.path / name)
        except OSError:
            return False
        finally:
            self.remove(draft.name)
        return True

    def read(self, name: str) -> Any:
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self.path / name).read_text("utf-8"))
        return None

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self.path / name).unlink()

    def numbers(self, kind: str) -> set[int]:
        """Return the N of each file that is named KIND.N."""
        with contextlib.suppress(OSError):
            found = (re.fullmatch(rf"{re.escape(kind)}\.(\d+)", name) for name in os.listdir(self.path))
            return {int(name[1]) for name in found if name}
        return set()

    def living(self) -> set[int]:
        """Return the ranks whose copies are there. Time in which this process stood still does not count."""
        now = time.monotonic()
        passed, self._looked = min(now - self._looked, BEAT_SECONDS), now
        ranks = self.numbers("member")
        for rank in ranks:
            beat, (before, silence) = self.read(f"member.{rank}"), self._heard.get(rank, (None, 0))
            self._heard[rank] = beat, silence + passed if beat == before else 0
        return {rank for rank in ranks if self._heard[rank][1] < LOST_SECONDS}

    def is_ours(self) -> bool:
        with contextlib.suppress(OSError):
            found = self.path.lstat()
            return found.st_uid == os.geteuid() and found.st_mode & 0o170077 == 0o040000
        return False

    def idle_seconds(self, name: str = "") -> float:
        """Return the age of a file, or of the folder, which every heartbeat changes."""
        with contextlib.suppress(OSError):
            return time.time() - (self.path / name).stat().st_mtime
        return 0

    def is_abandoned(self, name: str = "") -> bool:
        return self.idle_seconds(name) > ABANDONED_SECONDS

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


class Seat:
    """One copy's place in a job's folder, which it holds by a heartbeat until it leaves."""

    def __init__(self, prefix: Path, member: Member) -> None:
        """Join the first folder of this job that lacks this rank, since a job can run several captures."""
        wanted = range(member.size) if member.rank is None else [member.rank]
        paths = (Path(f"{prefix}-{member.job}-{number}") for number in itertools.count(1))
        begun = sorted(prefix.parent.glob(f"{prefix.name}-{member.job}-*"))
        for path in itertools.chain(begun, paths):
            self.folder = folder = JobFolder(path)
            try:
                path.mkdir(0o700)
            except FileExistsError:
                if not folder.is_ours() or folder.is_abandoned() or folder.read("answered"):
                    continue
            rank = next((rank for rank in wanted if self._claim(rank)), None)
            if rank is not None:
                self.rank = rank
                break
        self._has_left = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()

    def _claim(self, rank: int) -> bool:
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            (self.folder.path / f"joined.{rank}").touch(0o600, exist_ok=False)
            self.folder.write(f"member.{rank}", 0)
            return True
        return False

    def _beat(self) -> None:
        """It needs a thread, as reading a report can take minutes."""
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        for beat in itertools.count(1):
            if self._has_left.wait(BEAT_SECONDS):
                return
            self.folder.write(f"member.{self.rank}", beat)

    def close(self) -> None:
        """The last to leave deletes the folder."""
        self._has_left.set()
        self._heart.join(BEAT_SECONDS)
        self.folder.remove(f"member.{self.rank}")
        if not self.folder.living():
            self.folder.delete()
