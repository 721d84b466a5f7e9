"""Give one test run of an NVIDIA tool a temporary folder, and clean up its processes and files afterwards."""

import contextlib
import glob
import os
import re
import signal
import tempfile
import time
from typing import Dict, List, Optional, Set

from ..._common import descendants, leftover_files, temp_folders
from ..._common.files import read_text

MARK = "GPULAB_PROFILING_SCRATCH"  # a variable that each process of the run inherits
# A workload's last act is to write its environment here, which names the files that nsys made for it.
WORKLOAD_ENVIRONMENT = "workload.env"
GRACE_SECONDS = 2


class Scratch:
    """A context manager for the folder, which stands in for the home too: the tools leave files in both."""

    def __enter__(self) -> "Scratch":
        self._shared_before = set(glob.glob(f"{temp_folders.SHARED_MEMORY}/*"))
        self.path = tempfile.mkdtemp(prefix="gpulab-profiling-", dir=temp_folders.own_place())
        self._leftovers: Optional[leftover_files.Leftovers] = None
        return self

    def __exit__(self, *_exception: object) -> None:
        # nsys starts its agent in a session of its own, which survives a capture that was given up.
        left = self._files_of(self._pids())
        self._end_processes(signal.SIGTERM)  # killed at once, it could leave a shared lock taken
        self._end_processes(signal.SIGKILL)
        leftover_files.remove_all(left)
        if self._leftovers:
            self._leftovers.remove()
        leftover_files.remove_all([self.path])

    def environment(self, users: Dict[str, str], *, shared_files: bool) -> Dict[str, str]:
        """Return the user's variables, with HOME and, unless ``shared_files``, TMPDIR in this folder."""
        home = os.path.join(self.path, "home")
        os.mkdir(home, 0o700)
        # Through links the tool finds all that the home holds, and what it adds there lands here.
        with contextlib.suppress(OSError):
            for name in set(os.listdir(users.get("HOME", ""))) - {"Documents"}:
                os.symlink(os.path.join(users["HOME"], name), os.path.join(home, name))
        environment = {**users, "HOME": home, MARK: self.path}
        # Any user can plant links in the tools' shared folders, so root's tools keep out of them.
        if not shared_files or os.geteuid() == 0:
            environment["TMPDIR"] = self.path
        self._leftovers = leftover_files.Leftovers(environment.get("TMPDIR") or "/tmp")
        return environment

    def workload_has_ended(self) -> bool:
        return os.path.exists(f"{self.path}/{WORKLOAD_ENVIRONMENT}")

    def stats(self) -> List[List[str]]:
        """Return the fields of /proc/PID/stat, from the name on, for each process of this run."""
        found = (re.search(r"(?s)\((.*)\) (.+)", read_text(f"/proc/{pid}/stat")) for pid in self._pids())
        return [[stat[1], *stat[2].split()] for stat in found if stat]

    def _pids(self) -> List[int]:
        return [
            int(environ.split("/")[2])
            for environ in glob.glob("/proc/[0-9]*/environ")
            if f"{MARK}={self.path}" in read_text(environ).split("\0")
        ]

    def _end_processes(self, signal_number: int) -> None:
        deadline, strays = time.monotonic() + GRACE_SECONDS, self._pids()
        descendants.send(strays, signal_number)
        while any(read_text(f"/proc/{pid}/cmdline") for pid in strays) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _files_of(self, strays: List[int]) -> Set[str]:
        """List what these processes would remove at a clean exit. Older shared memory is others' too."""
        maps = "".join(read_text(f"/proc/{pid}/maps") for pid in strays)
        shared = set(re.findall(rf"(?m) ({temp_folders.SHARED_MEMORY}/\S+)$", maps)) - self._shared_before
        environments = [f"{self.path}/{WORKLOAD_ENVIRONMENT}", *(f"/proc/{pid}/environ" for pid in strays)]
        named = re.findall(r"/tmp/injection_config_\w+", "".join(map(read_text, environments)))
        return shared | set(named)
