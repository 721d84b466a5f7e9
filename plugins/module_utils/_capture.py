"""Capture a short workload with nsys and measure what the report holds. Runs as the user."""

import contextlib
import glob
import os
import pwd
import re
import shutil
import signal
import tempfile
from typing import Any, Dict, Optional

from . import _commands
from ._host import shells
from ._host.files import read_text

try:
    import sqlite3

    HAS_SQLITE = True
except ImportError:  # SUSE's python3-base
    HAS_SQLITE = False

# Needs no compiler. Each level of the recursion adds frames of the shell's own to every sample.
WORKLOAD = (
    'descend() { if [ "$1" -gt 0 ]; then descend $(($1 - 1)); '
    'else i=0; while [ "$i" -lt 100000 ]; do i=$((i + 1)); done; fi; }; descend 8'
)
DEEP_FRAMES = 8
STATUS_SECONDS = 30
REPORT_SUFFIXES = (".nsys-rep", ".qdrep")  # releases before 2021.4 write .qdrep


def capture(account: pwd.struct_passwd, nsys: Optional[str], timeout: int) -> Dict[str, Any]:
    """With no ``nsys`` given, use the one that the user's login shell finds."""
    environment = shells.environment(account, login=True)
    nsys = nsys or shutil.which("nsys", path=environment.get("PATH", ""))
    if not nsys:
        return {"error": "nsys is not on PATH"}
    # Node-local, and standing in for the home too: nsys leaves files in both.
    scratch = tempfile.mkdtemp(prefix="gpulab-profiling-", dir="/tmp")
    environment.update(HOME=scratch, TMPDIR=scratch)
    try:
        return _measure(nsys, scratch, environment, timeout)
    finally:
        _end_processes_using(scratch)
        shutil.rmtree(scratch)


def _measure(nsys: str, scratch: str, environment: Dict[str, str], timeout: int) -> Dict[str, Any]:
    stem = os.path.join(scratch, "proof")
    options = ["--trace=none", "--sample=cpu", "--backtrace=dwarf", "--export=sqlite", f"--output={stem}"]
    output = _commands.run(
        [nsys, "profile", *options, "/bin/sh", "-c", WORKLOAD], timeout, environment, scratch
    )
    reports = [stem + suffix for suffix in REPORT_SUFFIXES if os.path.isfile(stem + suffix)]
    measured: Dict[str, Any] = {
        "nsys": os.path.realpath(nsys),
        "report": os.path.basename(reports[0]) if reports else None,
        "report_bytes": os.path.getsize(reports[0]) if reports else 0,
        "exported": os.path.isfile(stem + ".sqlite"),
        "said": _commands.excerpt(re.sub(r"(?m)^.*\d+%.*$", "", output.stdout + output.stderr)),
        **count_samples(stem + ".sqlite"),
    }
    if reports and not measured["samples"]:
        status = _commands.run([nsys, "status", "-e"], STATUS_SECONDS, environment, scratch)
        measured["status"] = parse_status(status.stdout)
    return measured


def count_samples(export: str) -> Dict[str, int]:
    counts = {"samples": 0, "deep_samples": 0, "deepest_stack": 0}
    if not os.path.isfile(export):
        return counts
    with contextlib.closing(sqlite3.connect(export)) as database:
        # nsys leaves out a table that would be empty.
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if "COMPOSITE_EVENTS" in tables:
            (counts["samples"],) = database.execute("SELECT COUNT(*) FROM COMPOSITE_EVENTS").fetchone()
        if "SAMPLING_CALLCHAINS" in tables:
            depths = [
                row[0] for row in database.execute("SELECT COUNT(*) FROM SAMPLING_CALLCHAINS GROUP BY id")
            ]
            counts["deep_samples"] = sum(depth >= DEEP_FRAMES for depth in depths)
            counts["deepest_stack"] = max(depths, default=0)
    return counts


def parse_status(text: str) -> Dict[str, Optional[bool]]:
    """The lines of ``nsys status -e`` that explain a capture without samples."""

    def passed(label: str) -> Optional[bool]:
        verdict = re.search(rf"(?:{label}): (OK|Fail)", text)
        return verdict.group(1) == "OK" if verdict else None

    return {
        "perf_event_open": passed("perf_event_open syscall available"),
        "sampling": passed(r"Sampling Environment|CPU Profiling Environment \(process-tree\)"),
    }


def _end_processes_using(scratch: str) -> None:
    """nsys starts its agent in a session of its own, which survives a capture that timed out."""
    for environ in glob.glob("/proc/[0-9]*/environ"):
        if f"TMPDIR={scratch}" in read_text(environ).split("\0"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(environ.split("/")[2]), signal.SIGKILL)
