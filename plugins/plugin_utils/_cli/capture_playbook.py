"""The playbook ``capture``: profile a command on one host, fetch the reports, and summarise them.

It joins the code that reaches hosts (``_provisioner``) to the code that reads reports (``_profiler``).
"""

from __future__ import annotations

import re
import shlex
import time
from dataclasses import replace
from functools import partial

from ...module_utils._common.commands import excerpt
from ...module_utils._common.errors import Failure
from ...module_utils._profiler.job import Job, apply_options
from ...module_utils._profiler.record import disk_space
from ...module_utils._profiler.results import CaptureResult
from .._common.findings import Finding, Stop
from .._profiler.advice import capture_problems
from .._profiler.render.capture_files import CaptureFiles
from .._provisioner.engine.file_names import file_name
from .._provisioner.engine.remote import Result
from .._provisioner.engine.run import Run, first_step
from .._provisioner.model.catalog import TOOLS
from .._provisioner.rules.capture_host import CaptureHost
from .._provisioner.settings.schema import Settings

# A template that names no variable was hardly meant as one.
NUMBER_IN_BRACES = re.compile(r"\{\{[\d\s.,]+\}\}")


@first_step("capture")
def profile(run: Run) -> Result:
    users = (run.settings.capture_user,) if run.settings.capture_user else run.settings.users
    run.settings = settings = replace(
        run.settings, tools=(run.settings.capture_tool,), users=users, launchers=()
    )
    job, name = _job(settings)
    run.observe()
    run.state.conclude()
    run.state.add(_braces_taken_for_template(run))
    arguments = _module_options(run, job)
    if run.remote.check_mode:
        return {"changed": True, "msg": f"would run {job.tool} as {arguments['user']}"}
    files, on_host = _output_files(run, name), run.remote.temporary_path("report")
    until = "the recording is over" if job.then_end else "the command ends by itself"
    run.remote.tell(
        f"waiting until {until}. If you interrupt the playbook, the command runs on, and its report is "
        f"left on the host as {on_host}."
    )
    measured: CaptureResult = run.call("run_capture", {**arguments, "dest": on_host})["measured"]
    if "error" in measured:
        or_shell = " or profiling_shell_setup" if settings.shell_setup else ""
        remedy = f"Correct the profiling_capture_ settings{or_shell}. If the tool is missing, run set-up."
        raise Stop(Finding("capture_impossible", f"As {measured['user']}: {measured['error']}", remedy))
    if has_result := capture_problems.has_result(measured):
        measured = _fetch_reports(run, files, on_host, measured)
    run.state.add(capture_problems.judge(CaptureHost(run.host), job, measured))
    if not has_result:
        # Under a name of its own, so that the next try can have the chosen one.
        failed = f".failed-{time.time_ns()}.log" if name else ".log"
        log = files.write_log(measured["output"] + measured["profiler_output"], failed)
        return {"changed": True, "msg": f"no report; the output is in {log}" if log else "no report"}
    log = files.write_log(measured["output"], ".log")
    lines = files.present(job.tool, measured, run.state.findings)
    files.store(job.tool, measured, run.state.findings)
    run.state.add(files.failures())
    return {
        "changed": True,
        "msg": capture_problems.describe(job.tool, measured),
        "lines": [*lines, *files.locations(job.tool, measured), *([f"Output: {log}"] if log else [])],
    }


def _fetch_reports(run: Run, files: CaptureFiles, on_host: str, measured: CaptureResult) -> CaptureResult:
    """Fetch each rank's report. One that cannot be fetched stays on the host, and the result names it."""
    left, unfinished = list(measured["left_at"]), list(measured["unfinished"])
    for index, rank in enumerate(rank for rank in measured["ranks"] if rank["suffix"]):
        remote = f"{on_host}.{index}" if index else on_host
        try:
            files.add_report(rank, measured["expected_ranks"], partial(run.remote.fetch, remote))
        except Exception as error:  # a connection plugin raises what it likes
            unfinished.append(f"The report could not be fetched: {excerpt(str(error))}.")
            left.append(f"{run.remote.name}:{run.remote.keep(remote, 'report' + str(rank['suffix']))}")
    return {**measured, "left_at": left, "unfinished": unfinished}


def _job(settings: Settings) -> tuple[Job, str | None]:
    """What to profile and how, from the settings; and the name that the user chose for its files."""
    if not settings.capture_command:
        remedy = """Name a command, as in -e '{"profiling_capture_command": "./train --epochs 1"}'."""
        raise Stop(Finding("bad_setting", "profiling_capture_command is not set.", remedy))
    job = Job(
        tool=settings.capture_tool,
        command=list(settings.capture_command),
        duration=settings.capture_duration,
        delay=settings.capture_delay,
        folder=settings.capture_folder,
        environment=dict(settings.capture_environment),
        options=settings.capture_options,
        then_end=settings.capture_then_end,
    )
    try:
        job, name = apply_options(job)
    except Failure as error:
        raise Stop(Finding("bad_setting", f"In the capture's settings, {error}.", "Correct them.")) from error
    return job, (name or "").rpartition("/")[2] or settings.capture_name


def _braces_taken_for_template(run: Run) -> list[Finding]:
    found = NUMBER_IN_BRACES.search(run.play.as_typed.get("profiling_capture_command", ""))
    command = shlex.join(run.settings.capture_command)
    if not found or found.group() in command:
        return []
    evidence = f"Ansible took {found.group()} in profiling_capture_command for a template, and replaced it."
    return [Finding("command_templated", evidence, "To keep the braces, put !unsafe before the YAML value.")]


def _module_options(run: Run, job: Job) -> dict[str, object]:
    settings, facts = run.settings, run.host.facts
    user = settings.capture_user or facts["prover"]["name"]
    prefix = settings.capture_prefix or settings.proof_prefix
    is_queued = job.command[0].rpartition("/")[2] == "srun"
    if facts["slurm"] and not prefix and not is_queued:
        example = "srun --nodelist={{ inventory_hostname }} --gres=gpu:1"
        remedy = f"Set profiling_capture_prefix, such as: {example}"
        raise Stop(Finding("capture_impossible", "This is a Slurm node, and a job may be using it.", remedy))
    return {
        **{name: value for name, value in job._asdict().items() if name not in ("ranks", "on_demand")},
        "user": user,
        "program": run.host.tool(TOOLS[job.tool]).default if user == "root" else None,
        "timeout": settings.proof_timeout,
        "prefix": [] if is_queued else list(prefix),
        "shell_setup": run.host.shell_setup(facts["prover"]["name"]),
    }


def _output_files(run: Run, name: str | None) -> CaptureFiles:
    folder = run.settings.report_dir / "captures" / file_name(run.remote.name)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        disk_space.require(str(folder), disk_space.REPORT_MIB, "make room there, or set profiling_report_dir")
    except Failure as error:
        raise Stop(Finding("capture_impossible", f"{error}.", "Then run the capture again.")) from error
    stem = name or time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    try:
        return CaptureFiles(folder / stem, is_chosen=bool(name))
    except Failure as error:
        raise Stop(Finding("bad_setting", f"{error}.", "Change profiling_capture_name.")) from error
