"""List the running processes, and read the environment that one of them started with, from /proc."""

import glob
import os
import re
from typing import Dict, Iterator, NamedTuple, Set, Union

from .files import read_text


class Process(NamedTuple):
    pid: str
    name: str
    uid: int
    groups: Set[int]


def running() -> Iterator[Process]:
    for path in glob.glob("/proc/[0-9]*/status"):
        status = dict(re.findall(r"^(Name|State|Uid|Gid|Groups):\s(.*)", read_text(path), re.MULTILINE))
        if len(status) == 5 and not status["State"].startswith("Z"):
            groups = set(map(int, f"{status['Gid']} {status['Groups']}".split()))
            yield Process(path.split("/")[2], status["Name"], int(status["Uid"].split()[0]), groups)


def environment_of(pid: Union[int, str]) -> Dict[str, str]:
    """Raises OSError for a process that has ended or is another user's."""
    with open(f"/proc/{pid}/environ", "rb") as file:
        entries = os.fsdecode(file.read()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)
