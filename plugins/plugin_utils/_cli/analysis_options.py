"""The options and the help of the subcommands that read reports and logs. It imports nothing heavy."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from pathlib import Path

EXAMPLE_LINES = """\
  gpulab-profiling analyze run.nsys-rep        say what is slow, from a report that you have
  gpulab-profiling analyze --page run.html --trace run.json.gz run.sqlite
  gpulab-profiling compare --fail-if-slower 5 before.nsys-rep after.nsys-rep
  gpulab-profiling explain ERR_NVGPUCTRPERM    say what an error means here
  gpulab-profiling explain job.log
  ncu ./program 2>&1 | gpulab-profiling explain
"""
ANALYZE = """\
Say what is slow, from reports of nsys or ncu. Several files, or those in a folder, are the ranks of one job.
An .sqlite export needs no tool of NVIDIA's. No report is written to.
"""
COMPARE = """\
Say what became faster or slower in each step, and whether that is beyond the spread between steps.
Each side is a report, or a folder with those of one job.
"""
EXPLAIN = """\
Say what an error of one of NVIDIA's tools means, and look for its cause on this machine.
The exit status is 1 if the text holds no known error.
"""


def add_to(subcommand: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    analyze = subcommand("analyze", "say what is slow, from reports that you have", ANALYZE)
    analyze.add_argument(
        "reports",
        metavar="REPORT",
        nargs="+",
        type=Path,
        help="an .nsys-rep, .sqlite or .ncu-rep file, or a folder",
    )
    analyze.add_argument("--format", choices=["text", "json"], default="text")
    analyze.add_argument("--page", metavar="FILE", type=Path, help="also write the answer as a web page")
    analyze.add_argument(
        "--trace", metavar="FILE", type=Path, help="also write a trace for Perfetto; packed if it ends in .gz"
    )

    compare = subcommand("compare", "say what became faster or slower", COMPARE)
    compare.add_argument("before", metavar="BEFORE", type=Path)
    compare.add_argument("after", metavar="AFTER", type=Path)
    compare.add_argument("--format", choices=["text", "json"], default="text")
    compare.add_argument(
        "--fail-if-slower",
        metavar="PERCENT",
        type=_percent,
        help="exit with 1 if a step is slower by more than this, and beyond the spread",
    )

    explain = subcommand("explain", "say what an error means, and what causes it here", EXPLAIN)
    explain.add_argument(
        "text", metavar="TEXT", nargs="*", help="the error, or log files; by default, standard input"
    )


def _percent(text: str) -> float:
    try:
        number = float(text[:-1] if text.endswith("%") else text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is no percentage of 0 or more")
    return number
