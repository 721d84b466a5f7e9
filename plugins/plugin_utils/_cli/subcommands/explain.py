"""gpulab-profiling explain: say what a tool's error means, and look for its cause on this machine."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence

from ....module_utils._common.errors import Failure
from ..._common.text import paragraphs, printable
from ..._provisioner.rules.diagnosis import error_lines
from ..._provisioner.rules.diagnosis.error_lines import ErrorLine

MAX_LOG_MIB = 8
MAX_LOG_BYTES = MAX_LOG_MIB * 2**20
LOG_NAME = re.compile(r"\S+\.(log|txt|out|err)")
REPORTS = (b"NVIDIA Tegra Profiler Report", b"SQLite format 3\0", b"NVR\0")
CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
UNKNOWN = "This text holds no known error. `gpulab-profiling doctor` tries the tools themselves.\n"


def run(options: argparse.Namespace) -> int:
    errors = error_lines.recognise(_text(options.text))
    meanings = [
        [f"Known as: {known.line}", *(f"  {words}" for words in (known.meaning, known.advice) if words)]
        for known in errors
    ]
    of_the_host = [known for known in errors if known.findings]
    causes = _causes_here(of_the_host) if of_the_host else []
    sys.stdout.write(paragraphs(meanings + causes) if errors else UNKNOWN)
    return 0 if errors else 1


def _text(words: Sequence[str]) -> str:
    """Take the words for logs if each names a file, and else for the error itself."""
    if list(words) in ([], ["-"]):
        if sys.stdin.isatty():
            sys.stderr.write("Paste the error, then press Enter and Ctrl-D.\n")
        log = sys.stdin.buffer.read(MAX_LOG_BYTES + 1)
        if len(log) > MAX_LOG_BYTES:
            _decoded(log, "the input")  # a report gets its own message
            raise Failure(f"the log is larger than {MAX_LOG_MIB} MiB; name its file, or pass its end")
        return _decoded(log, "the input")
    if all(map(os.path.exists, words)):
        return "\n".join(map(_log_in, words))
    if len(words) == 1 and LOG_NAME.fullmatch(words[0]):
        raise Failure(f"{words[0]} does not exist")
    return " ".join(words)


def _log_in(path: str) -> str:
    """Read a log. Of a long one, read the start and the end, where tools report."""
    with open(path, "rb") as file:
        log = file.read(MAX_LOG_BYTES)
        size = os.fstat(file.fileno()).st_size
        if size > MAX_LOG_BYTES:
            file.seek((size - MAX_LOG_BYTES // 2) // 2 * 2)  # not inside a character of UTF-16
            log = log[: MAX_LOG_BYTES // 2] + file.read(MAX_LOG_BYTES)
    text = _decoded(log, path)
    if size > MAX_LOG_BYTES:
        sys.stderr.write(
            printable(f"Only the first and last {MAX_LOG_MIB // 2} MiB of {path} are read.") + "\n"
        )
    return text


def _decoded(log: bytes, name: str) -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes. Other binary data would match errors by chance."""
    if log.startswith(REPORTS):
        raise Failure(f"{name} is a report, and no log; `gpulab-profiling analyze FILE` reads it")
    start = log[:4096]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes) and 3 * start.count(0) < 2 * len(start):
            return log.decode(encoding, "replace")
    # A log can hold a run of zeros, where a crash or a second writer has left a hole.
    if 20 * len(CONTROL.findall(start)) > len(start) or start.startswith(b"\x7fELF"):
        raise Failure(f"{name} is not text; if it is a packed log, unpack it first")
    return log.decode(errors="replace")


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
