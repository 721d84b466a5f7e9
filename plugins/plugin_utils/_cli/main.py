"""The entry point of the command gpulab-profiling, both from the wheel and as set-up installs it.

It parses the arguments, and only then imports the one file in ``subcommands/`` that is to run.
"""

from __future__ import annotations

import importlib
import io
import sys

from ...module_utils._common.errors import Failure
from .._common.text import printable
from .._common.version import VERSION
from . import arguments

BAD_USE, INTERRUPTED = 2, 130


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = arguments.parse(sys.argv[1:])
        if options.version:
            return _show_version()
        return int(importlib.import_module(f"..subcommands.{options.subcommand}", __name__).run(options))
    except (Failure, OSError) as error:
        sys.stderr.write(printable(f"gpulab-profiling: {error}") + "\n")
        return BAD_USE
    except KeyboardInterrupt:
        return INTERRUPTED


def _show_version() -> int:
    """Print the release and a checksum of the source, which is the same for the wheel and the single file."""
    from .._provisioner.engine import command_file

    sys.stdout.write(f"gpulab-profiling {VERSION} (build {command_file.sha256()[:12]})\n")
    return 0
