"""Grade a test recording by nsys (nothing, a report, CPU samples, call stacks), and explain what it lacks."""

from __future__ import annotations

import enum
import re

from .....module_utils._common.nsys import tells_of_crash
from .....module_utils._provisioner.proofs.sampling import DEEP_FRAMES, ran_to_its_end
from .....module_utils._provisioner.readers.slurm_jobs import LEVEL_FOR_STACKS
from .....module_utils._provisioner.types.measurements import Measured
from ...._common.findings import Finding, detailed
from ...model.catalog import NSYS
from ..host import Host
from ..roles import job_access, kernel
from . import experiments

MIN_SAMPLES = 10
# nsys takes a call stack with every fourth sample; a working one makes nearly all of those deep.
MIN_DEEP_SHARE = 0.1
ALLOW_PERF_EVENTS = (
    "Start the container with --cap-add PERFMON, and under Podman also with a seccomp profile that allows "
    "perf_event_open."
)
STALL_REMEDY = (
    "nsys 2022.4 does this on a busy machine. Run set-up with NVIDIA's repository in reach, to replace it."
)


class Grade(enum.IntEnum):
    NOTHING = 0
    REPORT = 1
    SAMPLES = 2
    CALL_STACKS = 3


def grade(measured: Measured) -> Grade:
    if not measured.get("report") or not measured["exported"] or not ran_to_its_end(measured):
        return Grade.NOTHING
    if measured["samples"] < MIN_SAMPLES:
        return Grade.REPORT
    deep = measured["deep_samples"] >= MIN_DEEP_SHARE * measured["samples"]
    return Grade.CALL_STACKS if deep else Grade.SAMPLES


def has_call_stacks(measured: Measured) -> bool:
    return grade(measured) == Grade.CALL_STACKS


def describe(measured: Measured) -> str:
    reached = grade(measured)
    if measured.get("report") and not ran_to_its_end(measured):
        return "the program failed under nsys"
    if reached < Grade.SAMPLES:
        return "a report without samples" if reached == Grade.REPORT else "no report"
    if reached == Grade.SAMPLES:
        return f"{measured['samples']} samples without call stacks"
    return f"{measured['samples']} samples, stacks {measured['deepest_stack']} deep"


def judge(host: Host, measured: Measured, as_root: Measured | None = None) -> list[Finding]:
    if grade(measured) == Grade.NOTHING:
        return [_no_report(measured)]
    found = [] if has_call_stacks(measured) else [_shortfall(host, measured, as_root)]
    if measured.get("stalls"):
        evidence = f"{measured['program']} hung after its workload had ended, and worked on a later try."
        found.append(Finding("capture_stalled", evidence, STALL_REMEDY))
    return found


def _shortfall(host: Host, measured: Measured, as_root: Measured | None) -> Finding:
    """Explain why a report lacks samples or call stacks."""
    user, level = measured["user"], host.facts["kernel"]["perf_event_paranoid"]["live"]
    lower = lower_the_level(host, level)
    if as_root and has_call_stacks(as_root):
        evidence = f"The capture has call stacks as root, and as {user} it has none."
        remedy = "Use sudo nsys profile. Set-up never grants sudo: that is root."
        remedy += f" On newer L4T a lower level may do instead. {lower}" if lower else ""
        return Finding("tegra_needs_root", evidence, remedy)
    if grade(measured) == Grade.SAMPLES:
        evidence = (
            f"{user}'s samples lack their call stacks, at perf_event_paranoid {level}. "
            f"The test program's calls nest deeply, yet no stack reached {DEEP_FRAMES} frames."
        )
        remedy = lower or "Try another release, with profiling_nsys_version."
        return Finding("no_call_stacks", evidence, remedy)

    refused = "nsys_status" in measured and measured["nsys_status"]["perf_event_open"] is False
    evidence = f"{user}'s report has no CPU samples, at perf_event_paranoid {level}"
    evidence += ", and nsys status says that perf_event_open fails." if refused else "."
    remedy = lower or f"As {user}, run `nsys status -e`."
    if host.in_container:
        return Finding("container_blocks_sampling", evidence, ALLOW_PERF_EVENTS if refused else remedy)
    return Finding("no_samples", evidence, remedy)


def lower_the_level(host: Host, level: int | None) -> str | None:
    """Say how to lower perf_event_paranoid so that samples get call stacks; None if it is low enough."""
    if level is None or level <= LEVEL_FOR_STACKS:
        return None
    if job_access.is_by_job(host):
        return job_access.HOW_TO_ASK
    if host.in_container:
        return kernel.PARANOID.on_the_containers_host(LEVEL_FOR_STACKS)
    or_by_job = ", or on a shared node set profiling_access to job" if host.facts["slurm"] else ""
    return f"Set profiling_perf_event_paranoid to {LEVEL_FOR_STACKS}{or_by_job}."


def _no_report(measured: Measured) -> Finding:
    message = measured.get("error") or measured["said"] or "It said nothing."
    details = [message, *measured.get("diagnostics", ())]
    capture = f"{measured['user']}'s capture with {measured.get('program', 'nsys')}"
    if measured.get("report") and not ran_to_its_end(measured):
        headline = f"In {capture}, the test program failed with status {measured['exit_status']}."
        return detailed("program_fails_under_tool", headline, details, experiments.unknown(NSYS, measured))
    headline = f"{capture} wrote no readable report."
    if re.search(r"(?i)importer (binary|version)", message):
        remedy = (
            "A file of that nsys is missing, so reinstall its package. If QdstrmImporter is in a "
            "host-linux-* folder elsewhere, link that folder beside this nsys's target-linux-* instead."
        )
        return detailed("nsys_importer_missing", headline, details, remedy)
    remedy = experiments.unknown(NSYS, measured)
    if measured.get("stalls"):
        details, remedy = [*details, f"It hung {measured['stalls']} times."], STALL_REMEDY
    elif tells_of_crash(message):
        remedy = (
            "nsys crashed. Run it again; if it keeps crashing, choose another with profiling_nsys_version."
        )
    elif measured.get("timed_out"):
        remedy = "On a slow host, raise profiling_proof_timeout."
    return detailed("no_report", headline, details, remedy)
