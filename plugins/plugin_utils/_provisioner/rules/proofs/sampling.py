"""Judge nsys's capture of CPU samples."""

from __future__ import annotations

import enum
import re

from .....module_utils._common.nsys import tells_of_crash
from .....module_utils._provisioner.proofs.sampling import DEEP_FRAMES, ran_to_its_end
from .....module_utils._provisioner.types.measurements import Measured
from ...._common.findings import Finding, detailed
from ...model.catalog import NSYS
from ..host import Host
from ..roles import kernel
from . import experiments

MIN_SAMPLES = 10
# nsys takes a call stack with every fourth sample; a working one makes nearly all of those deep.
MIN_DEEP_SHARE = 0.1
LEVEL_FOR_STACKS = 1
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
    return _shortfall(host, measured, as_root) + _stalls(measured)


def _stalls(measured: Measured) -> list[Finding]:
    if not measured.get("stalls") or grade(measured) == Grade.NOTHING:
        return []
    evidence = f"{measured['program']} hung after its workload had ended, and worked on a later try."
    return [Finding("capture_stalled", evidence, STALL_REMEDY)]


def _shortfall(host: Host, measured: Measured, as_root: Measured | None) -> list[Finding]:
    reached, user = grade(measured), measured["user"]
    level = host.facts["kernel"]["perf_event_paranoid"]["live"]
    if reached == Grade.CALL_STACKS:
        return []
    if reached == Grade.NOTHING:
        return [no_report(measured)]
    if as_root and grade(as_root) == Grade.CALL_STACKS:
        evidence = f"The capture has call stacks as root, and as {user} it has none."
        sudo = "Use sudo nsys profile. Set-up never grants sudo: that is root."
        lower = lower_the_level(host, level)
        return [
            Finding(
                "tegra_needs_root",
                evidence,
                f"{sudo} On newer L4T a lower level may do instead. {lower}" if lower else sudo,
            )
        ]
    if reached == Grade.SAMPLES:
        evidence = (
            f"{user}'s samples lack their call stacks, at perf_event_paranoid {level}. "
            f"The test program's calls nest deeply, yet no stack reached {DEEP_FRAMES} frames."
        )
        remedy = lower_the_level(host, level) or "Try another release, with profiling_nsys_version."
        return [Finding("no_call_stacks", evidence, remedy)]

    refused = "nsys_status" in measured and measured["nsys_status"]["perf_event_open"] is False
    evidence = f"{user}'s report has no CPU samples, at perf_event_paranoid {level}"
    evidence += ", and nsys status says that perf_event_open fails." if refused else "."
    remedy = lower_the_level(host, level) or f"As {user}, run `nsys status -e`."
    if host.in_container:
        return [Finding("container_blocks_sampling", evidence, ALLOW_PERF_EVENTS if refused else remedy)]
    return [Finding("no_samples", evidence, remedy)]


def lower_the_level(host: Host, level: int | None) -> str | None:
    if level is None or level <= LEVEL_FOR_STACKS:
        return None
    if host.in_container:
        return kernel.PARANOID.on_the_containers_host(LEVEL_FOR_STACKS)
    return f"Set profiling_perf_event_paranoid to {LEVEL_FOR_STACKS}."


def no_report(measured: Measured) -> Finding:
    said = measured.get("error") or measured["said"] or "It said nothing."
    details = [said, *measured.get("diagnostics", ())]
    capture = f"{measured['user']}'s capture with {measured.get('program', 'nsys')}"
    if measured.get("report") and not ran_to_its_end(measured):
        headline = f"In {capture}, the test program failed with status {measured['exit_status']}."
        return detailed("program_fails_under_tool", headline, details, experiments.unknown(NSYS, measured))
    headline = f"{capture} wrote no readable report."
    if re.search(r"(?i)importer (binary|version)", said):
        remedy = (
            "A file of that nsys is missing, so reinstall its package. If QdstrmImporter is in a "
            "host-linux-* folder elsewhere, link that folder beside this nsys's target-linux-* instead."
        )
        return detailed("nsys_importer_missing", headline, details, remedy)
    remedy = experiments.unknown(NSYS, measured)
    if measured.get("stalls"):
        details, remedy = [*details, f"It hung {measured['stalls']} times."], STALL_REMEDY
    elif tells_of_crash(said):
        remedy = (
            "nsys crashed. Run it again; if it keeps crashing, choose another with profiling_nsys_version."
        )
    elif measured.get("timed_out"):
        remedy = "On a slow host, raise profiling_proof_timeout."
    return detailed("no_report", headline, details, remedy)
