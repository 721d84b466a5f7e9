"""`python -m tests.bench.waiting`: the CPU time and memory that `capture --on-demand` takes while it waits.

The program only sleeps, so all that is used is the capture's or nsys's. Both commands must be on PATH.
"""

import os
import re
import subprocess
import sys
import time

from plugins.module_utils._common import descendants
from plugins.module_utils._common.files import read_text

SECONDS = 60
PROGRAM = "print(flush=True); input()"


def usage() -> tuple[float, float]:
    """Return the CPU seconds of all descendants, with their children that have ended, and their MiB."""
    ticks = kib = 0
    for pid in descendants.below(os.getpid()):
        ticks += sum(map(int, read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()[11:15]))
        kib += sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", read_text(f"/proc/{pid}/smaps_rollup"))))
    return ticks / os.sysconf("SC_CLK_TCK"), kib / 1024


def main() -> None:
    descendants.adopt()  # nsys's agent detaches itself
    argv = ["gpulab-profiling", "capture", "--on-demand", "--", sys.executable, "-c", PROGRAM]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        time.sleep(5)
        before, _mib = usage()
        time.sleep(SECONDS)
        after, mib = usage()
        job.communicate(b"\n")
    print(f"Waiting took {(after - before) / SECONDS:.1%} of one core, and {mib:.0f} MiB with the program.")


if __name__ == "__main__":
    main()
