"""What an installed tool says that it supports. These start or read the tool, so call them as a user."""

import os
import re
from typing import List

from ..._common import commands, shells

ANSWER_SECONDS = 20


def chips(ncu: str) -> List[str]:
    """Such as gh100. Empty when ncu does not answer."""
    output = commands.run([ncu, "--list-chips"], ANSWER_SECONDS, shells.bare_environment())
    return re.findall(r"\b[a-z]{2}\d\d\w\b", output.stdout) if output.status == 0 else []


def cuptis(nsys: str) -> List[str]:
    """The CUDA releases that nsys can trace: it holds one CUPTI for each."""
    return re.findall(r"(?m)^libcupti\.so\.(\d+\.\d+)$", "\n".join(sorted(os.listdir(os.path.dirname(nsys)))))
