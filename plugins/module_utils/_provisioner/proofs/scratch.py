"""A folder for one run of an NVIDIA tool, and all that the tool keeps going outside it."""

import contextlib
import glob
import os
import re
import signal
import tempfile
import time
from typing import Dict, List, Optional, Set

from ..._common import leftover_files, temp_folders
from ..._common.files import read_text

MARK = "GPULAB_PROFILING_SCRATCH"
# A workload's last act is to write its environment here, which names the files that nsys made for it.
WORKLOAD_ENVIRONMENT = "workload.env"
GRACE_SECONDS = 2


class Scratch:
    """Node-local, and standing in for the home too: the tools leave files in both."""

    def __enter__(self) -> "Scratch":
        self._shared_before = set(glob.glob(f"{temp_folders.SHARED_MEMORY}/*"))
        self.path = tempfile.mkdtemp(prefix="gpulab-profiling-", dir=temp_folders.own_place())
        self._leftovers: Optional[leftover_files.Leftovers] = None
        return self

    def __exit__(self, *_exception: object) -> None:
        # nsys starts its agent in a session of its own, which survives a capture that was given up.
        left = self._left_by(self._processes())
        self._end_processes(signal.SIGTERM)  # killed at once, it could leave a shared lock taken
        self._end_processes(signal.SIGKILL)
        leftover_files.remove_all(left)
        if self._leftovers:
            self._leftovers.remove()
        leftover_files.remove_all([self.path])

    def environment(self, users: Dict[str, str], shared_files: bool = False) -> Dict[str, str]:
        """With ``shared_files`` the tool keeps its temporary files where the user's own runs would."""
        home = os.path.join(self.path, "home")
        os.mkdir(home, 0o700)
        # Through links the tool finds all that the home holds, and what it adds there lands here.
        with contextlib.suppress(OSError):
            for name in set(os.listdir(users.get("HOME", ""))) - {"Documents"}:
                os.symlink(os.path.join(users["HOME"], name), os.path.join(home, name))
        return self.marked({**users, "HOME": home, **({} if shared_files else {"TMPDIR": self.path})})

    def marked(self, environment: Dict[str, str]) -> Dict[str, str]:
        """What starts with this environment is ended with the folder."""
        # Any user can plant links in the tools' shared folders, so root's tools keep out of them.
        marked = {**environment, MARK: self.path, **({"TMPDIR": self.path} if os.geteuid() == 0 else {})}
        self._leftovers = leftover_files.Leftovers(marked.get("TMPDIR") or "/tmp")
        return marked

    def programs(self) -> List[str]:
        """The names of those that are running with this folder."""
        return [stat[0] for stat in self.stats()]

    def stats(self) -> List[List[str]]:
        """For each, the fields of /proc/PID/stat from its name on."""
        texts = [
            read_text(f"/proc/{pid}/stat").partition("(")[2].rpartition(")") for pid in self._processes()
        ]
        return [[name, *rest.split()] for name, _bracket, rest in texts if rest]

    def _processes(self) -> List[int]:
        return [
            int(environ.split("/")[2])
            for environ in glob.glob("/proc/[0-9]*/environ")
            if f"{MARK}={self.path}" in read_text(environ).split("\0")
        ]

    def _end_processes(self, signal_number: int) -> None:
        deadline, strays = time.monotonic() + GRACE_SECONDS, self._processes()
        for pid in strays:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal_number)
        while any(read_text(f"/proc/{pid}/cmdline") for pid in strays) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _left_by(self, strays: List[int]) -> Set[str]:
        """What a clean exit would have removed. Shared memory that was there before is others' too."""
        maps = "".join(read_text(f"/proc/{pid}/maps") for pid in strays)
        shared = set(re.findall(rf"(?m) ({temp_folders.SHARED_MEMORY}/\S+)$", maps)) - self._shared_before
        environments = [
            os.path.join(self.path, WORKLOAD_ENVIRONMENT),
            *(f"/proc/{p}/environ" for p in strays),
        ]
        named = re.findall(r"/tmp/injection_config_\w+", "".join(map(read_text, environments)))
        return shared | set(named)
