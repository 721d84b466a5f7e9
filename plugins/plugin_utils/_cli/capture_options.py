"""The options and the help of the subcommands that record a program. It imports nothing heavy."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence

EXAMPLE_LINES = """\
  gpulab-profiling capture -- python train.py  say what is slow
  gpulab-profiling capture --delay 20 --duration 10 --then-end --name warm -- python train.py
  gpulab-profiling capture --tool ncu --options '--set full' -- ./program
  gpulab-profiling capture -- torchrun --nproc-per-node 8 train.py
  srun -N 4 gpulab-profiling capture -- python train.py
  gpulab-profiling capture -- podman run --rm IMAGE python train.py
  gpulab-profiling capture --on-demand -- python train.py
  gpulab-profiling snapshot --name hour3       record a window of that job
"""
CAPTURE = """\
Run a program under a profiler, in this shell and folder. Write the report, a page and a JSON file, and
say where the time went. On one node, put the capture in front of any launcher or container. Across nodes,
put it behind the launcher: each rank gets a report, and the job gives one answer.
The program runs on after the recording. The exit status is the program's; where that is 0 and the
capture itself failed, it is 125.
"""
SNAPSHOT = """\
Record a window of a job of yours that was started with capture --on-demand, and say where the time went.
The job runs on. The exit status is 125 if the recording failed or lacks a part.
"""
CAPTURE_VALUES = ("--duration", "--delay", "--tool", "--options", "--name", "--ranks")
DURATION, SNAPSHOT_DURATION = 60, 20


def add_to(subcommand: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    capture = subcommand("capture", "profile a program, and say what is slow", CAPTURE)
    capture.usage = "%(prog)s [options] -- PROGRAM [ARGUMENT ...]"
    for name, placeholder, default, meaning in (
        ("duration", "SECONDS", DURATION, "record for so long, or with 0 to the end (default: %(default)s)"),
        ("delay", "SECONDS", "0", "let the program warm up for so long first"),
        ("tool", "TOOL", "nsys", "nsys, which is the default, or ncu for the details of kernels"),
        ("options", "TEXT", "", "more options for the profiler, which win over the default ones"),
    ):
        convert = _like_setting(f"profiling_capture_{name}")
        capture.add_argument(f"--{name}", metavar=placeholder, type=convert, default=default, help=meaning)
    capture.add_argument("--name", help="of the files, perhaps with a folder (default: capture-DATE-TIME)")
    capture.add_argument("--then-end", action="store_true", help="end the program after the recording")
    capture.add_argument(
        "--ranks",
        metavar="LIST",
        default="",
        help="the ranks to record: all, or such as 0,8-11 (default: up to 16, spread over the job)",
    )
    capture.add_argument("--on-demand", action="store_true", help="record nothing until a snapshot asks")

    snapshot = subcommand("snapshot", "record a window of a running job", SNAPSHOT)
    snapshot.add_argument(
        "job",
        metavar="JOB",
        nargs="?",
        help="a Slurm job's id, or one from the list that several jobs bring up",
    )
    snapshot.add_argument(
        "--duration",
        metavar="SECONDS",
        type=_like_setting("profiling_capture_duration"),
        default=SNAPSHOT_DURATION,
        help="record for so long (default: %(default)s)",
    )
    snapshot.add_argument("--name", help="of the files, perhaps with a folder (default: snapshot-DATE-TIME)")


def _like_setting(setting: str) -> Callable[[str], object]:
    """Return a converter that reads an option as the playbooks read this setting."""

    def convert(text: str) -> object:
        from .._provisioner.settings import schema

        try:
            return schema.load_one(setting, {setting: text})
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def split_off_program(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Separate our own arguments from those of a program to capture, which argparse must not see."""
    if arguments[:1] != ["capture"]:
        return list(arguments), []
    ours, rest = ["capture"], list(arguments[1:])
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        # Attached, as argparse would take the value of --options for an option of ours.
        has_value = rest[:1] not in ([], ["--"]) and any(name.startswith(word) for name in CAPTURE_VALUES)
        ours.append(f"{word}={rest.pop(0)}" if has_value else word)
    return ours, rest
