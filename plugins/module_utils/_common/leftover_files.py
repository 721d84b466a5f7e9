"""Remove the locks and temporary files that a run of an NVIDIA tool leaves in folders that all users share.

They belong to the user who ran it, and so could keep the tool from working for the next user.
"""

import contextlib
import glob
import os
import re
import shutil
from typing import Iterable, Set

from . import processes, temp_folders
from .catalog import LAYOUTS
from .files import read_text

TOOL_PROCESSES = re.compile(r"nsys|ncu$|cuda-gdb|nv-nsight")
OF_ONE_CAPTURE = re.compile(r"/(nsys-report-|quadd_session_)[^/]*$")
# cuda-gdb leaves these behind, each named after one of its processes.
PROCESS_FOLDERS = ("/tmp/[0-9]*/session1", "/tmp/cuda-dbg/[0-9]*")


class Leftovers:
    """Notes what is there before a tool runs, and afterwards removes what this user has added."""

    def __init__(self, folder: str) -> None:
        self._folder, self._before = folder, _listing(folder)
        self._was_profiling = os.geteuid() in _tool_users()

    def remove(self) -> None:
        new = set(filter(_is_own, _listing(self._folder) - self._before))
        remove_all(new.intersection(temp_folders.stuck_files(self._folder)))
        users = _tool_users() if new else set()
        for path in new:
            numbered = re.fullmatch(r"(/tmp/(?:cuda-dbg/)?(\d+))(/session1)?", path)
            if numbered:
                remove_all([] if os.path.exists(f"/proc/{numbered[2]}") else [numbered[1]])
            elif OF_ONE_CAPTURE.search(path):  # which may be another capture of this user's
                remove_all([] if self._was_profiling or os.geteuid() in users else [path])
            elif not users:  # a lock may be in use by anybody's tool
                remove_all([path])


def _listing(folder: str) -> Set[str]:
    tops = {glob.escape(folder), "/tmp"}
    usual = {line.split()[1] for layout in LAYOUTS.values() for line in layout.shared_files}
    shared = [path.replace("/tmp", top, 1) for path in usual for top in tops]
    recordings = [f"{top}/nsys-report-*.qdstrm" for top in tops]
    patterns = [*shared, *(f"{path}/*" for path in shared), *recordings, *PROCESS_FOLDERS]
    return {path for pattern in patterns for path in glob.glob(pattern)}


def _tool_users() -> Set[int]:
    """Return who is running such a tool. A killed process loses its command line before it is unlisted."""
    tools = [process for process in processes.running() if TOOL_PROCESSES.match(process.name)]
    return {process.uid for process in tools if read_text(f"/proc/{process.pid}/cmdline")}


def remove_all(paths: Iterable[str]) -> None:
    for path in filter(_is_own, paths):
        shutil.rmtree(path, ignore_errors=True)
        with contextlib.suppress(OSError):
            os.unlink(path)


def _is_own(path: str) -> bool:
    with contextlib.suppress(OSError):
        return os.lstat(path).st_uid == os.geteuid()
    return False
