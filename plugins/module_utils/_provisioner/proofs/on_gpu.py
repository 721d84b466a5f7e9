"""Test a profiler or debugger on a real GPU. Runs as the user.

The tool runs probe.py, which launches one tiny kernel, and we count what the tool saw of that kernel.
"""

import csv
import inspect
import json
import os
import re
import sys
from pathlib import Path
from typing import List, cast

from ..._common import commands, launcher_script, nsys_export, scheduler
from ..._common.catalog import COUNTER, KERNEL, LAYOUTS, ToolName
from ..._common.errors import required
from ..readers import homes
from ..types.measurements import Measured
from . import gpu_choice, hangs, probe, sampling
from .request import Request
from .scratch import Scratch

# Read now, as the user cannot open Ansible's payload; in hexadecimal, as cuda-gdb hands it to a shell.
PROBE_SOURCE = inspect.getsource(probe).encode().hex()


def _recorded_kernels(_printed: str, folder: str) -> Measured:
    export = os.path.join(folder, "proof.sqlite")
    names = nsys_export.select(
        export, "value", "CUPTI_ACTIVITY_KIND_KERNEL", "JOIN StringIds ON id = shortName"
    )
    errors = nsys_export.diagnostics(export)
    return {"kernels": names.count(KERNEL), "exported": os.path.isfile(export), "diagnostics": errors}


def _counter(printed: str, _folder: str) -> Measured:
    rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    values = [
        re.sub(r"\D", "", row.get("Metric Value") or "")
        for row in rows
        if row.get("Metric Name") == COUNTER and KERNEL in (row.get("Kernel Name") or "")
    ]
    return {"instructions": int(values[0] or 0) if values else 0}


# For the tools whose result no pattern can count: nsys's export, and ncu's CSV.
READERS = {"kernels": _recorded_kernels, "instructions": _counter}


def count(name: ToolName, measured: Measured) -> object:
    """Return the number that shows that this tool saw the kernel, such as ncu's count of instructions."""
    counts = required(LAYOUTS[name].trial).counts
    return measured.get(counts) or (measured.get("probe") or {}).get(counts)


def run(name: ToolName, request: Request) -> Measured:
    """Run the probe under the tool. The result has ``not_run`` if no GPU or job could be had."""
    trial, command = required(LAYOUTS[name].trial), next(iter(LAYOUTS[name].commands), None)
    session = request.in_session()
    environment = dict(session.environment)
    try:
        # A scheduler hands out an idle GPU itself, and hides the others.
        gpu = None if request.prefix else gpu_choice.for_user(environment, request)
    except gpu_choice.NoGpu as reason:
        return {"not_run": reason.args[0], "unless": reason.args[1]}
    environment.update({gpu_choice.VISIBLE: gpu} if gpu else {})

    if command:
        program = session.require(command, request.program)
        argv = [program, *trial.options, *_probe_command(trial.mode)]
    else:  # CUPTI is a library, which the probe loads
        program = request.program or "libcupti.so"
        argv = [*_probe_command(trial.mode), program]
        environment.pop("LD_LIBRARY_PATH", None)
    with Scratch() as scratch:
        environment = scratch.environment(environment, shared_files=request.shared_files)
        if request.converts_timestamps:
            environment["HOME"] = scratch.path
            settings = Path(scratch.path, homes.NSYS_CONFIGURATION)
            settings.parent.mkdir(parents=True)
            settings.write_text(f"{homes.RAW_TIMESTAMPS}=false\n", encoding="utf-8")
        obstacle = scheduler.obstacle(request.prefix, request.timeout, environment, scratch.path)
        if obstacle:
            return {"not_run": obstacle, "unless": None}
        watch = hangs.StartWatch(scratch, environment)
        output = session.run([*request.prefix, *argv], request.timeout, environment, scratch.path, watch)
        printed = output.so_far + output.stdout + output.stderr
        measured = READERS[trial.counts](printed, scratch.path) if trial.counts in READERS else {}
    if trial.pattern:
        measured = cast(Measured, {trial.counts: len(re.findall(trial.pattern, printed))})
    reports = re.findall(rf"{probe.MARK}({{.*}})", printed)
    return {
        "program": (command and launcher_script.resolve(program)) or program,
        "probe": json.loads(reports[-1]) if reports else None,
        "said": _error_lines(printed),
        "timed_out": output.timed_out,
        "mig": name == "ncu" and gpu_choice.has_mig(),
        **measured,
    }


def _probe_command(mode: str) -> List[str]:
    # Ansible's own Python may lie where only root can go. As text, the probe needs no file.
    python = commands.find("python3") or os.path.realpath(sys.executable)
    return [python, "-I", "-S", "-c", f"exec(bytes.fromhex('{PROBE_SOURCE}'))", mode]


def _error_lines(printed: str) -> str:
    printed = sampling.PROGRESS.sub("", printed)
    noise = re.compile(rf"\d%|{probe.MARK}|Thread 0x")
    lines = [line[:400] for line in printed.splitlines() if not noise.search(line)]
    errors = [line for line in lines if re.search(r"(?i)error|fail|unable|insufficient|disabled|lost", line)]
    return commands.excerpt("\n".join(errors or lines))
