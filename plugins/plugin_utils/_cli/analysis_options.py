"""The options and the help of the subcommands that read reports and logs. It imports nothing heavy."""

from __future__ import annotations

import argparse
from collections.abc import Callable

EXAMPLES = """\
  gpulab-profiling explain ERR_NVGPUCTRPERM    say what an error means here
  ncu ./program 2>&1 | gpulab-profiling explain
"""
EXPLAIN = """\
Say what an error of one of NVIDIA's tools means, and look for its cause on this machine.
The exit status is 1 if the text holds no known error.
"""


def add_to(subcommand: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    explain = subcommand("explain", "say what an error means, and what causes it here", EXPLAIN)
    explain.add_argument("text", metavar="TEXT", nargs="*", help="the error; by default, standard input")
