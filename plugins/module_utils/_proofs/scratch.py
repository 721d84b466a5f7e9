"""A folder for one run of an NVIDIA tool, and all that the tool keeps going outside it."""

import contextlib
import glob
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Dict, List, Set

from .._host.files import read_text
from .._host.homes import NSYS_CONFIGURATION
from .._host.shared_files import is_noexec

SHARED_MEMORY = "/dev/shm"
PLACES = ("/tmp", "/var/tmp", SHARED_MEMORY)  # cuda-gdb runs a program from its temporary folder
MARK = "GPULAB_PROFILING_SCRATCH"
# A workload's last act is to write its environment here, which names the files that nsys made for it.
WORKLOAD_ENVIRONMENT = "workload.env"
# cuda-gdb leaves these behind, each named after one of its processes.
PROCESS_FOLDERS = ("/tmp/[0-9]*", "/tmp/cuda-dbg/[0-9]*")


class Scratch:
    """Node-local, and standing in for the home too: the tools leave files in both."""

    def __enter__(self) -> "Scratch":
        self._shared_before = set(glob.glob(f"{SHARED_MEMORY}/*"))
        self._folders_before = _process_folders()
        runnable = (folder for folder in PLACES if os.path.isdir(folder) and not is_noexec(folder))
        self.path = tempfile.mkdtemp(prefix="gpulab-profiling-", dir=next(runnable, "/tmp"))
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
        for folder in _process_folders() - self._folders_before:
            if not os.path.exists(f"/proc/{os.path.basename(folder)}"):
                shutil.rmtree(folder, ignore_errors=True)
        shutil.rmtree(self.path)

    def environment(self, users: Dict[str, str], shared_files: bool = False) -> Dict[str, str]:
        """With ``shared_files`` the tool keeps its locks where the user's own runs would."""
        settings = os.path.join(self.path, NSYS_CONFIGURATION)
        os.makedirs(os.path.dirname(settings))
        own = read_text(os.path.join(users.get("HOME", ""), NSYS_CONFIGURATION))
        if own:
            Path(settings).write_text(own, encoding="utf-8")
        return {**self.marked(users), "HOME": self.path, **({} if shared_files else {"TMPDIR": self.path})}

    def marked(self, environment: Dict[str, str]) -> Dict[str, str]:
        """What starts with this environment is ended with the folder."""
        # Any user can plant links in the tools' shared folders, so root's tools keep out of them.
        return {**environment, MARK: self.path, **({"TMPDIR": self.path} if os.geteuid() == 0 else {})}

    def programs(self) -> List[str]:
        """The names of those that are running with this folder."""
        return [read_text(f"/proc/{pid}/comm").strip() for pid in self._processes()]

    def _processes(self) -> List[int]:
        return [
            int(environ.split("/")[2])
            for environ in glob.glob("/proc/[0-9]*/environ")
            if f"{MARK}={self.path}" in read_text(environ).split("\0")
        ]

    def _litter(self, strays: List[int]) -> Set[str]:
        """What a clean exit would have removed. Shared memory that was there before is others' too."""
        maps = "".join(read_text(f"/proc/{pid}/maps") for pid in strays)
        shared = set(re.findall(rf"(?m) ({SHARED_MEMORY}/\S+)$", maps)) - self._shared_before
        environment = read_text(os.path.join(self.path, WORKLOAD_ENVIRONMENT))
        return shared | set(re.findall(r"/tmp/injection_config_\w+", environment))


def _process_folders() -> Set[str]:
    found = set()
    for folder in (path for pattern in PROCESS_FOLDERS for path in glob.glob(pattern)):
        with contextlib.suppress(OSError):
            is_debuggers = "cuda-dbg" in folder or os.path.isdir(f"{folder}/session1")
            if is_debuggers and os.lstat(folder).st_uid == os.geteuid():
                found.add(folder)
    return found
