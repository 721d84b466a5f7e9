"""The options and the help of gpulab-profiling.

This file imports nothing heavy, so that help and usage errors come at once.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from ...module_utils._common.catalog import LAYOUTS
from . import analysis_options, capture_options

DESCRIPTION = "Find out what is slow in your program, and whether NVIDIA's profiling tools work for you here."
EXAMPLE_LINES = f"""\
examples:
{capture_options.EXAMPLE_LINES}{analysis_options.EXAMPLE_LINES}\
  gpulab-profiling doctor                      try each tool in this shell
  gpulab-profiling doctor --tools nsys,ncu
  gpulab-profiling monitor --user ann /var/lib/prometheus/node-exporter/gpulab_profiling.prom
"""
DOCTOR = """\
Run each tool on a small program, with the variables and limits of this shell. Say which copy you get,
whether it works, what you can do, and what to send to your admin. It needs no sudo, and changes no
setting. The exit status is 1 if a tool does not work.
"""
MONITOR = """\
Run the doctor as one user in a plain environment, and replace FILE with the answer in Prometheus's format.
It uses no GPU that is busy or drives a display. The exit status is 0 whenever the file was written.
"""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options, with the subcommand's name in ``subcommand``. Exits for help and for bad use."""
    ours, program = capture_options.split_off_program(arguments)
    options, unknown = _parser().parse_known_args(ours, argparse.Namespace(program=program))
    if unknown:  # parse_args would show the usage of the whole command
        options.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if not options.subcommand and not options.version:
        options.parser.exit(2, options.parser.format_help())
    return options


def _parser() -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "gpulab-profiling", None, DESCRIPTION, EXAMPLE_LINES, formatter_class=plain
    )
    parser.add_argument("--version", action="store_true", help="show the release and the build's checksum")
    parser.set_defaults(parser=parser)
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="subcommand")

    def subcommand(name: str, purpose: str, description: str) -> argparse.ArgumentParser:
        examples = "".join(
            line for line in EXAMPLE_LINES.splitlines(True) if f" {name}" in line or line[0] != " "
        )
        own = subcommands.add_parser(
            name, help=purpose, description=description, epilog=examples, formatter_class=plain
        )
        own.set_defaults(parser=own)
        return own

    capture_options.add_to(subcommand)
    analysis_options.add_to(subcommand)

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

    monitor = subcommand("monitor", "for a timer: write the doctor's answer as metrics", MONITOR)
    monitor.add_argument("--user", required=True, help="the ordinary user who tries the tools")
    monitor.add_argument("file", metavar="FILE", type=Path)
    return parser


def _tools(text: str) -> Sequence[str]:
    from .._provisioner.settings import records, values

    try:
        return values.list_of(records.tool_with_releases)(values.text(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
