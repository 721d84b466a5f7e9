"""Test nsys's CPU sampling: profile a short shell loop as the user, and count the samples and call stacks."""

import os
import re
import time
from typing import List, Optional

from ..._common import commands, scheduler
from ..._common.nsys import REPORT_SUFFIXES
from ..._common.nsys_export import diagnostics, select
from ..._common.shells import Session
from ..types.measurements import Measured, NsysStatus
from .hangs import StallWatch, StartWatch
from .request import Request
from .scratch import WORKLOAD_ENVIRONMENT, Scratch

# Needs no compiler. Each level of the recursion adds frames of the shell's own to every sample.
WORKLOAD = (
    'descend() { if [ "$1" -gt 0 ]; then descend $(($1 - 1)); '
    'else i=0; while [ "$i" -lt 200000 ]; do i=$((i + 1)); done; fi; }; descend 8'
)
DEEP_FRAMES = 8
STATUS_SECONDS = 30
PROGRESS = re.compile(r"(?m)^(.*\d+%.*|Collecting data\.*|Generat(ed:|ing ).*|\s+/\S+/proof\.\S+)$")


def run(request: Request) -> Measured:
    """Profile the workload, and try again while nsys stalls after it and there is time left."""
    session = request.in_session()
    nsys = session.require("nsys", request.program)
    deadline, stalls = time.monotonic() + request.timeout, 0
    while True:
        with Scratch() as scratch:
            watch = StallWatch(scratch, stalls)
            seconds = max(1, round(deadline - time.monotonic()))
            environment = scratch.environment(session.environment, shared_files=request.shared_files)
            obstacle = scheduler.obstacle(request.prefix, seconds, environment, scratch.path)
            if obstacle:
                return {"not_run": obstacle, "unless": None}
            command = [*request.prefix, nsys]
            measured = _measure(command, scratch, session._replace(environment=environment), seconds, watch)
        stalls += watch.stalled
        if not watch.stalled or time.monotonic() >= deadline:
            return {**measured, "stalls": stalls}


def ran_to_its_end(measured: Measured) -> bool:
    """Whether the workload succeeded under nsys. Results that an earlier release saved lack ``finished``."""
    return measured.get("finished", True) and not measured.get("exit_status")


def works(measured: Measured) -> bool:
    """Whether nsys did all that it could. If the kernel refuses samples, the environment is not at fault."""
    if "not_run" in measured:
        return True
    is_refused = "nsys_status" in measured and not all(measured["nsys_status"].values())
    return measured["exported"] and ran_to_its_end(measured) and bool(measured["samples"] or is_refused)


def _measure(
    command: List[str], scratch: Scratch, session: Session, timeout: int, watch: StallWatch
) -> Measured:
    """``command`` is nsys, perhaps behind a scheduler's command."""
    nsys, stem, environment = command[-1], os.path.join(scratch.path, "proof"), session.environment
    # What is traced and sampled is left to nsys's defaults, as a user would leave it.
    options = ["--backtrace=dwarf", "--export=sqlite", f"--output={stem}"]
    argv = [*command, "profile", *options, "/bin/sh", "-c", f"{WORKLOAD}; export -p >{WORKLOAD_ENVIRONMENT}"]
    start_watch = StartWatch(scratch, environment)
    output = session.run(argv, timeout, environment, scratch.path, lambda: watch() or start_watch())
    printed = output.so_far + output.stdout + output.stderr
    reports = [stem + suffix for suffix in REPORT_SUFFIXES if os.path.isfile(stem + suffix)]
    measured: Measured = {
        "program": os.path.realpath(nsys),
        "report": os.path.basename(reports[0]) if reports else None,
        "report_bytes": os.path.getsize(reports[0]) if reports else 0,
        "exported": os.path.isfile(stem + ".sqlite"),
        "said": commands.excerpt(PROGRESS.sub("", printed.replace("\r", "\n"))),
        "exit_status": output.status,
        "finished": scratch.workload_has_ended(),
        "diagnostics": diagnostics(stem + ".sqlite"),
        "timed_out": output.timed_out,
        **count_samples(stem + ".sqlite"),
    }
    if reports and not measured["samples"]:
        status = commands.run([*command, "status", "-e"], STATUS_SECONDS, environment, scratch.path)
        measured["nsys_status"] = parse_status(status.stdout)
    return measured


def count_samples(export: str) -> Measured:
    depths = select(export, "COUNT(*)", "SAMPLING_CALLCHAINS", "GROUP BY id")
    return {
        "samples": sum(select(export, "COUNT(*)", "COMPOSITE_EVENTS")),
        "deep_samples": sum(depth >= DEEP_FRAMES for depth in depths),
        "deepest_stack": max(depths, default=0),
    }


def parse_status(text: str) -> NsysStatus:
    """Read the lines of ``nsys status -e`` that explain a report without samples."""

    def passed(label: str) -> Optional[bool]:
        verdict = re.search(rf"(?:{label}): (OK|Fail)", text)
        return verdict.group(1) == "OK" if verdict else None

    return {
        "perf_event_open": passed("perf_event_open syscall available"),
        "sampling": passed(r"Sampling Environment|CPU Profiling Environment \(process-tree\)"),
    }
