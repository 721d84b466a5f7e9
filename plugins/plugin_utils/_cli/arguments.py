"""The options and the help of gpulab-profiling.

This file imports nothing heavy, so that help and usage errors come at once.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from ...module_utils._common.catalog import LAYOUTS

DESCRIPTION = "Find out what is slow in your program, and whether NVIDIA's profiling tools work for you here."
EXAMPLES = """\
examples:
  gpulab-profiling capture -- python train.py  say what is slow
  gpulab-profiling capture --delay 20 --duration 10 --then-end --name warm -- python train.py
  gpulab-profiling capture --tool ncu --options '--set full' -- ./program
  gpulab-profiling capture -- srun -n 2 python train.py
  gpulab-profiling capture -- podman run --rm IMAGE python train.py
  gpulab-profiling doctor                      try each tool in this shell
  gpulab-profiling doctor --tools nsys,ncu
  gpulab-profiling explain ERR_NVGPUCTRPERM    say what an error means here
  ncu ./program 2>&1 | gpulab-profiling explain
  gpulab-profiling monitor --user ann /var/lib/prometheus/node-exporter/gpulab_profiling.prom
"""
CAPTURE = """\
Run a program under a profiler, in this shell and folder. Write the report, a page and a JSON file, and
say where the time went. Behind srun, mpirun or torchrun each rank gets a report, and behind podman run,
docker run or apptainer exec the program in the container is profiled.
The program runs on after the recording. The exit status is the program's; where that is 0 and the
capture itself failed, it is 125.
"""
CAPTURE_VALUES = ("--duration", "--delay", "--tool", "--options", "--name")
DOCTOR = """\
Run each tool on a small program, with the variables and limits of this shell. Say which copy you get,
whether it works, what you can do, and what to send to your admin. It needs no sudo, and changes no
setting. The exit status is 1 if a tool does not work.
"""
EXPLAIN = """\
Say what an error of one of NVIDIA's tools means, and look for its cause on this machine.
The exit status is 1 if the text holds no known error.
"""
MONITOR = """\
Run the doctor as one user in a plain environment, and replace FILE with the answer in Prometheus's format.
It uses no GPU that is busy or drives a display. The exit status is 0 whenever the file was written.
"""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options, with the subcommand's name in ``subcommand``. Exits for help and for bad use."""
    ours, program = split_off_program(arguments)
    options, unknown = _parser().parse_known_args(ours, argparse.Namespace(program=program))
    if unknown:  # parse_args would show the usage of the whole command
        options.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if not options.subcommand and not options.version:
        options.parser.exit(2, options.parser.format_help())
    return options


def _parser() -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("gpulab-profiling", None, DESCRIPTION, EXAMPLES, formatter_class=plain)
    parser.add_argument("--version", action="store_true", help="show the release and the build's checksum")
    parser.set_defaults(parser=parser)
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="subcommand")

    def subcommand(name: str, purpose: str, description: str) -> argparse.ArgumentParser:
        examples = "".join(line for line in EXAMPLES.splitlines(True) if f" {name}" in line or line[0] != " ")
        own = subcommands.add_parser(
            name, help=purpose, description=description, epilog=examples, formatter_class=plain
        )
        own.set_defaults(parser=own)
        return own

    capture = subcommand("capture", "profile a program, and say what is slow", CAPTURE)
    capture.usage = "%(prog)s [options] -- PROGRAM [ARGUMENT ...]"
    for name, placeholder, default, meaning in (
        ("duration", "SECONDS", "60", "record for so long, or with 0 to the end (default: %(default)s)"),
        ("delay", "SECONDS", "0", "let the program warm up for so long first"),
        ("tool", "TOOL", "nsys", "nsys, which is the default, or ncu for the details of kernels"),
        ("options", "TEXT", "", "more options for the profiler, which win over the default ones"),
    ):
        convert = _like_setting(f"profiling_capture_{name}")
        capture.add_argument(f"--{name}", metavar=placeholder, type=convert, default=default, help=meaning)
    capture.add_argument("--name", help="of the files, perhaps with a folder (default: capture-DATE-TIME)")
    capture.add_argument("--then-end", action="store_true", help="end the program after the recording")

    doctor = subcommand("doctor", "try each tool in this shell", DOCTOR)
    doctor.add_argument(
        "--tools",
        type=_tools,
        help=f"some of {', '.join(LAYOUTS)}; by default, those that the admin has set up or that are found",
    )
    doctor.add_argument("--format", choices=["text", "json", "prometheus"], default="text")
    doctor.add_argument("--quick", action="store_true", help="look at files and settings, and try no tool")
    doctor.add_argument(
        "--save-facts", metavar="FILE", type=Path, help="also save what was seen, for a request for help"
    )

    explain = subcommand("explain", "say what an error means, and what causes it here", EXPLAIN)
    explain.add_argument("text", metavar="TEXT", nargs="*", help="the error; by default, standard input")

    monitor = subcommand("monitor", "for a timer: write the doctor's answer as metrics", MONITOR)
    monitor.add_argument("--user", required=True, help="the ordinary user who tries the tools")
    monitor.add_argument("file", metavar="FILE", type=Path)
    return parser


def _like_setting(setting: str) -> Callable[[str], object]:
    """Return a converter that reads an option as the playbooks read this setting."""

    def convert(text: str) -> object:
        from .._provisioner.settings import schema

        try:
            return schema.load_one(setting, {setting: text})
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _tools(text: str) -> Sequence[str]:
    from .._provisioner.settings import records, values

    try:
        return values.list_of(records.tool_with_releases)(values.text(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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
