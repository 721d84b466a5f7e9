"""A folder for one run of an NVIDIA tool, and all that the tool keeps going outside it."""

import contextlib
import glob
import os
import re
import shutil
import signal
import tempfile
from typing import Dict, List, Set

from ._host.files import read_text

SHARED_MEMORY = "/dev/shm"
# A workload's last act is to write its environment here, which names the files that nsys made for it.
WORKLOAD_ENVIRONMENT = "workload.env"


class Scratch:
    """Node-local, and standing in for the home too: the tools leave files in both."""

    def __enter__(self) -> "Scratch":
        self._shared_before = set(glob.glob(f"{SHARED_MEMORY}/*"))
        self.path = tempfile.mkdtemp(prefix="gpulab-profiling-", dir="/tmp")
        return self

    def __exit__(self, *_exception: object) -> None:
        # nsys starts its agent in a session of its own, which survives a capture that was given up.
        strays = self._processes()
        litter = self._litter(strays)
        for pid in strays:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for path in litter:
            with contextlib.suppress(OSError):
                os.unlink(path)
        shutil.rmtree(self.path)

    def environment(self, users: Dict[str, str]) -> Dict[str, str]:
        return {**users, "HOME": self.path, "TMPDIR": self.path}

    def programs(self) -> List[str]:
        """The names of those that are running with this folder."""
        return [read_text(f"/proc/{pid}/comm").strip() for pid in self._processes()]

    def _processes(self) -> List[int]:
        return [
            int(environ.split("/")[2])
            for environ in glob.glob("/proc/[0-9]*/environ")
            if f"TMPDIR={self.path}" in read_text(environ).split("\0")
        ]

    def _litter(self, strays: List[int]) -> Set[str]:
        """What a clean exit would have removed. Shared memory that was there before is others' too."""
        maps = "".join(read_text(f"/proc/{pid}/maps") for pid in strays)
        shared = set(re.findall(rf"(?m) ({SHARED_MEMORY}/\S+)$", maps)) - self._shared_before
        environment = read_text(os.path.join(self.path, WORKLOAD_ENVIRONMENT))
        return shared | set(re.findall(r"/tmp/injection_config_\w+", environment))
