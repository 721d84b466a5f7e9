"""Learn from each running node_exporter which folders its textfile collector reads."""

import contextlib
import glob
import os
import pwd
import re
from pathlib import PurePosixPath
from typing import Dict, Iterator, List, Optional, Sequence

from ..._common import as_user, commands, processes
from ..._common.files import only_root_can_change, read_text
from ..types.machine import Exporter

OPTION = "--collector.textfile.directory"
NAMES = ("node_exporter", "node-exporter", "prometheus-node")  # the kernel shortens Debian's
FIRST_PERSON_UID = 1000
HELP_SECONDS = 10


def describe(metrics_file: str) -> List[Exporter]:
    return [
        exporter
        for process in processes.running()
        if process.name in NAMES and not _is_person(process.uid)
        for exporter in _describe_one(process.pid, metrics_file)
    ]


def _is_person(uid: int) -> bool:
    """Anybody can give a process that name, and must not get to advise root where to write."""
    with contextlib.suppress(KeyError):  # a container's account
        return uid >= FIRST_PERSON_UID and not pwd.getpwuid(uid).pw_shell.endswith(("nologin", "false"))
    return False


def _describe_one(pid: str, metrics_file: str) -> Iterator[Exporter]:
    """Yield nothing if the process has ended, or its folders cannot be learnt."""
    named = _named_folders(read_text(f"/proc/{pid}/cmdline").split("\0"))
    if named is None or not all(map(os.path.isabs, named)):
        return
    mounts = read_text(f"/proc/{pid}/mountinfo"), read_text("/proc/self/mountinfo")
    folders = [on_host(folder, *mounts) for folder in named]
    has_metrics = any(glob.glob(os.path.join(folder, metrics_file)) for folder in folders)
    yield {"pid": int(pid), "folders": folders, "has_metrics": has_metrics}


def _named_folders(argv: Sequence[str]) -> Optional[List[str]]:
    """The folders as the process names them. None if that is not known."""
    if any(word.startswith("@") for word in argv):  # a file of further options
        return None
    only_those_named = "--collector.disable-defaults" in argv
    if "--no-collector.textfile" in argv or (only_those_named and "--collector.textfile" not in argv):
        return []
    given = re.findall(f"\0{OPTION}[=\0]([^\0]*)", "\0".join(argv)) or _default_folders(argv[0])
    return given and list(filter(None, given))


def _default_folders(program: str) -> Optional[List[str]]:
    """Ask the program, as Debian's has a folder built in and Prometheus's own has none."""
    # A process chooses its own argv[0], so only a program that root installed under that name is run.
    path = program if os.path.isabs(program) else commands.find(program) or ""
    if not os.path.basename(path).startswith(NAMES) or not only_root_can_change(path):
        return None

    def ask() -> Dict[str, str]:
        output = commands.run([path, "--help"], HELP_SECONDS)
        return {"help": output.stdout + output.stderr}

    (answer,) = as_user.run_jobs([(as_user.unprivileged_account(), ask)], HELP_SECONDS + 5)
    default = re.search(rf'{OPTION}="?([^"\s]*)', answer.get("help", ""))
    return [default[1]] if default else None


def on_host(folder: str, its_mounts: str, our_mounts: str) -> str:
    """Our name for a folder of a process that may be in a container, given the text of each mountinfo."""
    its, ours = (re.findall(r"(?m)^\d+ \d+ (\S+) (\S+) (\S+)", text) for text in (its_mounts, our_mounts))
    path = PurePosixPath(folder)
    above = [mount for mount in reversed(its) if _is_within(path, mount[2])]
    if not above:
        return str(path)
    device, root, point = max(above, key=lambda mount: len(mount[2]))
    on_device = root / path.relative_to(point)
    names = [
        our_point / on_device.relative_to(our_root)
        for our_device, our_root, our_point in ours
        if our_device == device and _is_within(on_device, our_root)
    ]
    return str(path if path in names or not names else names[0])


def _is_within(path: PurePosixPath, folder: str) -> bool:
    return PurePosixPath(folder) in (path, *path.parents)
