"""Quirks of nsys, the command line of NVIDIA's Nsight Systems, that both proofs and captures meet."""

import mmap
import os
import re
from typing import Optional

REPORT_SUFFIXES = (".nsys-rep", ".qdrep")  # releases before 2021.4 write .qdrep
# Each of nsys's programs holds this, and names its lock files after it.
OWN_RELEASE = re.compile(rb"\0(20\d\d\.\d+\.\d+)\0NsightSystems\0")


def tells_of_crash(output: str) -> bool:
    """Whether nsys's output says that its agent, the process that records, has died."""
    return bool(re.search("Connection to Agent (is )?lost|Local Endpoint is not available", output))


def bundled_release(path: str) -> Optional[str]:
    """Return the true release of the nsys inside Nsight Compute, whose ``--version`` gives that product's."""
    if "/host/target-linux-" not in path:
        return None
    launcher = os.path.join(os.path.dirname(path), "nsys-launcher")  # far smaller than nsys itself
    try:
        with open(launcher, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            found = OWN_RELEASE.findall(content)
    except (OSError, ValueError):  # absent or empty
        return None
    return found[0].decode() if found else None
