"""What an installed tool says that it supports. These start or read the tool, so call them as a user."""

import mmap
import os
import re
from typing import List, Optional

from ..._common import commands, shells

ANSWER_SECONDS = 20
# Each of nsys's programs holds this, and names its lock files after it.
OWN_RELEASE = re.compile(rb"\0(20\d\d\.\d+\.\d+)\0NsightSystems\0")


def chips(ncu: str) -> List[str]:
    """Such as gh100. Empty when ncu does not answer."""
    output = commands.run([ncu, "--list-chips"], ANSWER_SECONDS, shells.bare_environment())
    return re.findall(r"\b[a-z]{2}\d\d\w\b", output.stdout) if output.status == 0 else []


def cuptis(nsys: str) -> List[str]:
    """The CUDA releases that nsys can trace: it holds one CUPTI for each."""
    return re.findall(r"(?m)^libcupti\.so\.(\d+\.\d+)$", "\n".join(sorted(os.listdir(os.path.dirname(nsys)))))


def own_release(nsys: str) -> Optional[str]:
    """The nsys inside Nsight Compute answers ``--version`` with Nsight Compute's release."""
    launcher = os.path.join(os.path.dirname(nsys), "nsys-launcher")  # far smaller than nsys itself
    try:
        with open(launcher, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            found = OWN_RELEASE.findall(content)
    except (OSError, ValueError):  # absent or empty
        return None
    return found[0].decode() if found else None
