"""Run the probe under each tool, and measure what the tool saw of it. Runs as the user."""

import csv
import inspect
import json
import os
import re
import sys
from pathlib import Path
from typing import List, cast

from ..._common import commands, launcher_script, nsys_export, scheduler
from ..._common.catalog import COUNTER, KERNEL, LAYOUTS, ToolName, Trial
from ..._common.errors import required
from ..readers import homes
from ..types.measurements import Measured
from . import gpu_choice, hangs, probe, sampling
from .request import Request
from .scratch import Scratch

# Read now, as the user cannot open Ansible's payload; in hexadecimal, as cuda-gdb hands it to a shell.
PROBE_SOURCE = inspect.getsource(probe).encode().hex()


def _recorded_kernels(_said: str, folder: str) -> Measured:
    export = os.path.join(folder, "proof.sqlite")
    names = nsys_export.select(
        export, "value", "CUPTI_ACTIVITY_KIND_KERNEL", "JOIN StringIds ON id = shortName"
    )
    said = nsys_export.diagnostics(export)
    return {"kernels": names.count(KERNEL), "exported": os.path.isfile(export), "diagnostics": said}


def _counter(said: str, _folder: str) -> Measured:
    rows = csv.DictReader(line for line in said.splitlines() if line.startswith('"'))
    values = [
        re.sub(r"\D", "", row.get("Metric Value") or "")
        for row in rows
        if row.get("Metric Name") == COUNTER and KERNEL in (row.get("Kernel Name") or "")
    ]
    return {"instructions": int(values[0] or 0) if values else 0}


READERS = {"kernels": _recorded_kernels, "instructions": _counter}


def measure(trial: Trial, said: str, folder: str) -> Measured:
    if trial.pattern:
        return cast(Measured, {trial.counts: len(re.findall(trial.pattern, said))})
    return READERS[trial.counts](said, folder) if trial.counts in READERS else {}


def count(name: ToolName, measured: Measured) -> object:
    """How much of the kernel the tool saw."""
    counts = required(LAYOUTS[name].trial).counts
    return measured.get(counts) or (measured.get("probe") or {}).get(counts)


def run(name: ToolName, request: Request) -> Measured:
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
        argv = [program, *trial.options, *_probe(trial.mode)]
    else:
        program = request.program or "libcupti.so"
        argv = [*_probe(trial.mode), program]
        environment.pop("LD_LIBRARY_PATH", None)
    with Scratch() as scratch:
        environment = scratch.environment(environment, request.shared_files)
        if request.converts_timestamps:
            environment["HOME"] = _home_with_converted_timestamps(scratch.path)
        obstacle = scheduler.obstacle(request.prefix, request.timeout, environment, scratch.path)
        if obstacle:
            return {"not_run": obstacle, "unless": None}
        waits = hangs.StartWatch(scratch, environment)
        output = session.run([*request.prefix, *argv], request.timeout, environment, scratch.path, waits)
        said = output.so_far + output.stdout + output.stderr
        measured = measure(trial, said, scratch.path)
    reports = re.findall(rf"{probe.MARK}({{.*}})", said)
    return {
        "program": (command and launcher_script.resolve(program)) or program,
        "probe": json.loads(reports[-1]) if reports else None,
        "said": _complaints(said),
        "timed_out": output.timed_out,
        "mig": name == "ncu" and gpu_choice.has_mig(),
        **measured,
    }


def _home_with_converted_timestamps(home: str) -> str:
    settings = Path(home, homes.NSYS_CONFIGURATION)
    settings.parent.mkdir(parents=True)
    settings.write_text(f"{homes.RAW_TIMESTAMPS}=false\n", encoding="utf-8")
    return home


def _probe(mode: str) -> List[str]:
    # Ansible's own Python may lie where only root can go. As text, the probe needs no file.
    python = commands.find("python3") or os.path.realpath(sys.executable)
    return [python, "-I", "-S", "-c", f"exec(bytes.fromhex('{PROBE_SOURCE}'))", mode]


def _complaints(said: str) -> str:
    said = sampling.PROGRESS.sub("", said)
    lines = [line[:400] for line in said.splitlines() if not re.search(rf"\d%|{probe.MARK}|Thread 0x", line)]
    errors = [line for line in lines if re.search(r"(?i)error|fail|unable|insufficient|disabled|lost", line)]
    return commands.excerpt("\n".join(errors or lines))
