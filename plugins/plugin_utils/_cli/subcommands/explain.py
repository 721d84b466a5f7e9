"""gpulab-profiling explain: say what a tool's error means, and look for its cause on this machine."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from ....module_utils._common.errors import Failure
from ..._common.text import paragraphs
from ..._provisioner.rules.diagnosis import error_lines
from ..._provisioner.rules.diagnosis.error_lines import ErrorLine

MAX_LOG_MIB = 8
UNKNOWN = "This text holds no known error. `gpulab-profiling doctor` tries the tools themselves.\n"


def run(options: argparse.Namespace) -> int:
    errors = error_lines.recognise(" ".join(options.text) if options.text not in ([], ["-"]) else _pasted())
    meanings = [
        [f"Known as: {known.line}", *(f"  {words}" for words in (known.meaning, known.advice) if words)]
        for known in errors
    ]
    of_the_host = [known for known in errors if known.findings]
    causes = _causes_here(of_the_host) if of_the_host else []
    sys.stdout.write(paragraphs(meanings + causes) if errors else UNKNOWN)
    return 0 if errors else 1


def _pasted() -> str:
    if sys.stdin.isatty():
        sys.stderr.write("Paste the error, then press Enter and Ctrl-D.\n")
    text = sys.stdin.buffer.read(MAX_LOG_MIB * 2**20 + 1)
    if len(text) > MAX_LOG_MIB * 2**20:
        raise Failure(f"the log is larger than {MAX_LOG_MIB} MiB; pass its end, as with tail -n 1000")
    return text.decode(errors="replace")


def _causes_here(errors: Sequence[ErrorLine]) -> list[list[str]]:
    """Run the doctor for errors that a host can cause. The other errors do not need to load it."""
    from ..._provisioner.model.catalog import TOOLS
    from .. import answers, local_host, manual_remedies

    # An error that names no tool may come from any of them.
    _run, answer = answers.examine({"profiling_tools": []} if all(e.tool for e in errors) else {}, errors)
    working = [TOOLS[name].label for name, tool in answer["tools"].items() if tool["status"] == "works"]
    absent = [TOOLS[name].label for name, tool in answer["tools"].items() if not tool["path"]]
    words = [f"None of this error's known causes was found on {answer['host']} in this shell."]
    if working:
        words.append(f"A test of {' and '.join(working)} passed here.")
    if absent:
        words.append(f"You have no {' and no '.join(absent)} here, so run this where the error happened.")
    elif not answer["works"]:
        words.append("Something else is wrong, which `gpulab-profiling doctor` shows.")
    by_hand = [] if local_host.is_set_up() else manual_remedies.for_the_admin(e.findings[0] for e in errors)
    return answers.remedies(answer) or [[" ".join(words), *(f"Where it happened: {one}" for one in by_hand)]]
