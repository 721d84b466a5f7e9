"""Learn which GPUs an installed ncu supports, and which CUDA releases an nsys. Call these as a user."""

import os
import re
from typing import List

from ..._common import commands, shells

ANSWER_SECONDS = 20


def chips(ncu: str) -> List[str]:
    """List the chips that ncu supports, such as gh100. Empty when it does not answer."""
    output = commands.run([ncu, "--list-chips"], ANSWER_SECONDS, shells.bare_environment())
    return re.findall(r"\b[a-z]{2}\d\d\w\b", output.stdout) if output.status == 0 else []


def cuptis(nsys: str) -> List[str]:
    """List the CUDA releases that nsys can trace: it holds one CUPTI library for each."""
    return re.findall(r"(?m)^libcupti\.so\.(\d+\.\d+)$", "\n".join(sorted(os.listdir(os.path.dirname(nsys)))))
