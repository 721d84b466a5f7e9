"""Judge a capture's measurements, and say when an earlier one still stands."""

from __future__ import annotations

import enum
import hashlib
import json

from ...module_utils._capture import DEEP_FRAMES, WORKLOAD
from . import kernel
from .findings import Finding
from .host import Facts, Host

FEWEST_SAMPLES = 10
# nsys takes a call stack with every fourth sample; a working one makes nearly all of those deep.
SMALLEST_DEEP_SHARE = 0.1
LEVEL_FOR_STACKS = 1
ALLOW_PERF_EVENTS = (
    "Start the container with --cap-add PERFMON, and under Podman also with a seccomp profile that allows "
    "perf_event_open."
)
STALL_REMEDY = (
    "nsys 2022.4 does this on a busy machine, and 2023.4 does not. Set profiling_nsys_version to latest."
)


class Grade(enum.IntEnum):
    NOTHING = 0
    REPORT = 1
    SAMPLES = 2
    CALL_STACKS = 3


def grade(measured: Facts) -> Grade:
    if not measured.get("report") or not measured["exported"]:
        return Grade.NOTHING
    if measured["samples"] < FEWEST_SAMPLES:
        return Grade.REPORT
    deep = measured["deep_samples"] >= SMALLEST_DEEP_SHARE * measured["samples"]
    return Grade.CALL_STACKS if deep else Grade.SAMPLES


def digest(host: Host) -> str:
    """Of every fact that the capture depends on."""
    facts = host.facts
    relevant = [
        WORKLOAD,
        facts["system"]["boot_id"],
        facts["system"]["glibc"],
        {**facts["kernel"], "perf_event_paranoid": facts["kernel"]["perf_event_paranoid"]["live"]},
        facts["prover"],
        host.nsys_copy(host.provers_nsys),
    ]
    return hashlib.sha256(json.dumps(relevant, sort_keys=True).encode()).hexdigest()


def kept(host: Host, name: str) -> Facts | None:
    """An earlier pass under the same digest."""
    if host.settings.prove == "always":
        return None
    matching = [
        proof for proof in host.facts["proofs"] if (proof["name"], proof["digest"]) == (name, digest(host))
    ]
    return next(
        (proof["measured"] for proof in matching if grade(proof["measured"]) == Grade.CALL_STACKS), None
    )


def obstacle(host: Host, check_mode: bool) -> Finding | None:
    """Why no capture can be made now."""
    if host.in_chroot:
        why, remedy = (
            "this is a chroot, whose kernel is the builder's",
            "Run set-up again on the booted image.",
        )
    elif host.settings.prove == "never":
        why, remedy = "profiling_prove is never", "Set profiling_prove to auto."
    elif check_mode:
        why, remedy = "this is check mode", "Run without --check."
    else:
        return None
    return Finding("proof_not_run", f"No capture was made: {why}.", remedy)


def describe(measured: Facts) -> str:
    return {
        Grade.NOTHING: "no report",
        Grade.REPORT: "a report without samples",
        Grade.SAMPLES: f"{measured.get('samples')} samples without call stacks",
        Grade.CALL_STACKS: f"{measured.get('samples')} samples, stacks {measured.get('deepest_stack')} deep",
    }[grade(measured)]


def judge(host: Host, measured: Facts, as_root: Facts | None = None) -> list[Finding]:
    return _shortfall(host, measured, as_root) + _stalls(measured)


def _stalls(measured: Facts) -> list[Finding]:
    if not measured.get("stalls") or grade(measured) == Grade.NOTHING:
        return []
    evidence = f"{measured['nsys']} hung after its workload had ended, and worked on a later try."
    return [Finding("capture_stalled", evidence, STALL_REMEDY)]


def _shortfall(host: Host, measured: Facts, as_root: Facts | None) -> list[Finding]:
    reached, user = grade(measured), measured["user"]
    level = host.facts["kernel"]["perf_event_paranoid"]["live"]
    if reached == Grade.CALL_STACKS:
        return []
    if reached == Grade.NOTHING:
        return [_no_report(measured)]
    if as_root and grade(as_root) == Grade.CALL_STACKS:
        evidence = f"The capture has call stacks as root, and as {user} it has none."
        return [
            Finding(
                "tegra_needs_root", evidence, "Run sudo nsys profile. Set-up never grants sudo: that is root."
            )
        ]
    if reached == Grade.SAMPLES:
        evidence = (
            f"{user}'s samples have no call stacks of {DEEP_FRAMES} frames, at perf_event_paranoid {level}."
        )
        remedy = _lower_the_level(host, level) or "Try another release, with profiling_nsys_version."
        return [Finding("no_call_stacks", evidence, remedy)]

    refused = measured.get("status", {}).get("perf_event_open") is False
    evidence = f"{user}'s report has no CPU samples, at perf_event_paranoid {level}"
    evidence += ", and nsys status says that perf_event_open fails." if refused else "."
    remedy = _lower_the_level(host, level) or f"As {user}, run: nsys status -e"
    if host.in_container:
        return [Finding("container_blocks_sampling", evidence, ALLOW_PERF_EVENTS if refused else remedy)]
    return [Finding("no_samples", evidence, remedy)]


def _lower_the_level(host: Host, level: int | None) -> str | None:
    if level is None or level <= LEVEL_FOR_STACKS:
        return None
    if host.in_container:
        return f"On the container's host, run: {kernel.host_command(LEVEL_FOR_STACKS)}"
    return f"Set profiling_perf_event_paranoid to {LEVEL_FOR_STACKS}."


def _no_report(measured: Facts) -> Finding:
    said = measured.get("error") or measured["said"] or "it said nothing"
    evidence = (
        f"{measured['user']}'s capture with {measured.get('nsys', 'nsys')} wrote no readable report: {said}"
    )
    if "importer" in said.lower():
        remedy = (
            "Link the host-linux-* folder that holds QdstrmImporter beside this nsys's target-linux-* folder."
        )
        return Finding("nsys_importer_missing", evidence, remedy)
    if measured.get("stalls"):
        return Finding("no_report", f"{evidence}. It hung {measured['stalls']} times.", STALL_REMEDY)
    if "no answer within" in said:
        return Finding("no_report", evidence, "On a slow host, raise profiling_proof_timeout.")
    return Finding(
        "no_report", evidence, "Reinstall that nsys, or choose another with profiling_nsys_version."
    )
