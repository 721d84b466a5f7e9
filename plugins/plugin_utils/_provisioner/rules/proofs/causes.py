"""Diagnose a proof, which is a test run of a real tool as a real user: from its measurements, the tool's
error messages and the host's facts, name the cause of a failure and its remedy.
"""

from __future__ import annotations

import re

from .....module_utils._provisioner.readers import homes
from .....module_utils._provisioner.types.measurements import Measured
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, about, detailed
from ...._common.release import numbers
from ...model.catalog import TOOLS
from ..host import Host
from ..roles import gpu_counters, job_access
from ..roles.tools import shadows, shared_folder
from . import definitions, experiments, sampling
from .definitions import Proof

COUNTERS_CLOSED = r"ERR_NVGPUCTRPERM|CUPTI_ERROR_INSUFFICIENT_PRIVILEGES|Insufficient privileges"
UNSUPPORTED = r"Profiling is not supported on|compatible with Nsight Compute|connect to the CUDA driver"
UNEXPLAINED: tuple[FindingId, ...] = ("no_report", "program_fails_under_tool", "proof_failed")
OPENED_TO_JOBS: tuple[FindingId, ...] = ("no_samples", "no_call_stacks", "counters_closed")
STOP_MPS = "When no job needs MPS, stop it with `echo quit | nvidia-cuda-mps-control`, as its user."
NO_COUNTERS = (
    "Use another GPU for ncu; nsys can still trace this one. Mining cards have no counters, and on a vGPU "
    "the hypervisor's admin must set enable_profiling."
)
WSL_DEBUGGER = (
    r"Under WSL2, set HKLM\SOFTWARE\NVIDIA Corporation\GPUDebugger\EnableInterface to 1 in Windows' registry."
)
# The tools' own messages, from NVIDIA's manuals and public reports.
BY_MESSAGE: tuple[tuple[str, FindingId, str], ...] = (
    (
        r"driver resource was unavailable|MULTIPLE_SUBSCRIBERS|HARDWARE_BUSY",
        "counters_in_use",
        "Another program has the counters. If it is DCGM, run dcgmi profile --pause, and --resume "
        "afterwards.",
    ),
    (
        r"GPU debugging features are disabled",
        "debugging_forbidden",
        f"On a vGPU, the hypervisor's admin must set enable_debugging for this guest. {WSL_DEBUGGER}",
    ),
    (r"WDDM debugger interface|EnableDebuggerInterface", "debugging_forbidden", WSL_DEBUGGER),
    (r"not supported with MPS|MPS_\w*(FAILURE|FAILED|NOT_READY)", "mps_running", STOP_MPS),
    (
        r"ERR_NVGPU\b|specific SKU|CMP_DEVICE_NOT_SUPPORTED|[Cc]rypto mining",
        "gpu_without_counters",
        NO_COUNTERS,
    ),
    (
        r"Unable to find injection library",
        "injection_library_missing",
        "Run set-up, or pass --injection-path with the folder of libsanitizer-collection.so.",
    ),
    (
        r"(?i)lock ?file|InterprocessLock",
        "shared_lock_refused",
        "Remove what other users left in that folder, then run set-up again.",
    ),
    (
        r"ptrace: Operation not permitted|Could not trace the inferior",
        "debugging_forbidden",
        "Start a container with --cap-add SYS_PTRACE. On a host, set profiling_debug_attach.",
    ),
    (
        r"cuInit: |libcuda\.so\.1: cannot open",
        "gpu_unusable",
        "This user can run no CUDA program. See to the driver, and to the modes of the GPU's device nodes.",
    ),
)


def judge(host: Host, proof: Proof, measured: Measured, as_root: Measured | None = None) -> list[Finding]:
    """Return the findings of one proof. ``as_root`` is the same proof under sudo, if that was tried."""
    tool, group = TOOLS.get(proof.tool), proof.group
    failure = experiments.FailedProof(tool, measured, group.shell if group else None) if tool else None
    if proof.holds(measured):
        found = sampling.judge(host, measured) if proof.name == "nsys" else []
        if measured.get("mig"):
            evidence = "This host's GPU is split into MIG instances, on which ncu cannot lock the clocks."
            found.append(Finding("mig_needs_option", evidence, "Give ncu `--clock-control none`."))
    elif tool and tool.commands and group and group.shell and not group.path and host.tool(tool).default:
        evidence = f"{tool.commands[0]} is not on the PATH of {measured['user']}."
        remedy = (
            f"See what `{shared_folder.how_to_load(host, tool)}` does as that user." if host.folder else None
        )
        found = [Finding("own_copy_fails", evidence, remedy or shadows.remedy(tool, None))]
    elif failure and (shown := failure.cause()):
        found = [shown]
    elif proof.name == "nsys":
        found = sampling.judge(host, measured, as_root)
    else:
        found = [_cause(host, proof, measured, as_root)]
    if failure and found and found[0].id in UNEXPLAINED:
        copy = definitions.copy_of(host, proof)
        if not copy or not (copy["damaged"] or copy["missing_libraries"]):
            found = [failure.likely_limit() or found[0]]
    if job_access.is_by_job(host):
        said = measured.get("said", "")
        found = [
            job_access.explain_closed(host, one, said) if one.id in OPENED_TO_JOBS else one for one in found
        ]
    return about(proof.tool, found)


def by_message(host: Host, output: str, evidence: str) -> Finding | None:
    """Name the cause if the tool's output holds a known message."""
    if re.search(COUNTERS_CLOSED, output):
        return _counters_closed(host, evidence)
    for pattern, finding_id, remedy in BY_MESSAGE:
        if re.search(pattern, output):
            return Finding(finding_id, evidence, remedy)
    return _unsupported(host, evidence) if re.search(UNSUPPORTED, output) else None


def _cause(host: Host, proof: Proof, measured: Measured, as_root: Measured | None) -> Finding:
    tool, user = TOOLS.get(proof.tool), measured["user"]
    failed = f"As {user}, {tool.label if tool else proof.tool} failed its proof: {proof.describe(measured)}."
    if as_root and proof.holds(as_root):
        return Finding("tegra_needs_root", f"{failed} As root it passes.", gpu_counters.TEGRA_REMEDY)
    if measured.get("needs_converted_timestamps"):
        line = f"{homes.RAW_TIMESTAMPS}=false"
        remedy = f"Add the line {line} to `~/{homes.NSYS_CONFIGURATION}`."
        return Finding("raw_timestamps_fail", f"{failed} With {line} it passes.", remedy)
    messages = experiments.messages(measured)
    if known := by_message(host, " ".join(messages), failed):
        return detailed(known.id, known.evidence, messages, known.remedy)
    if measured.get("timed_out"):
        return detailed("proof_failed", failed, messages, "On a slow host, raise profiling_proof_timeout.")
    if proof.name == "cuda_gdb" and "error" not in measured and _lacks_debugger_back_end(host):
        what = "libcudadebugger.so.1 of the driver's own version"
        if host.is_tegra:
            what = f"nvidia-l4t-cudadebuggingsupport from the repository of L4T {host.platform['l4t']}"
        remedy = f"Install {what}. It is a part of the driver, which set-up leaves alone."
        return detailed("debugger_back_end_missing", failed, messages, remedy)
    remedy = experiments.unknown(tool, measured) if tool else "Fix the cause, then run set-up again."
    return detailed("proof_failed", failed, messages, remedy)


def _unsupported(host: Host, evidence: str) -> Finding:
    """Tell from the host's facts which of several causes is behind "Profiling is not supported"."""
    if host.facts["processes"]["mps"]:
        return Finding("mps_running", f"{evidence} MPS is running.", STOP_MPS)
    present = host.tool(TOOLS["ncu"]).proved if "ncu" in host.facts["tools"] else None
    chips = set(present["chips"]) if present else set()
    knows_every_gpu = chips and host.gpu_chips and all(chips & set(names) for names in host.gpu_chips)
    if knows_every_gpu and not host.platform["wsl2"]:
        return Finding("gpu_without_counters", f"{evidence} This ncu knows the GPU's chip.", NO_COUNTERS)
    remedy = "Run set-up with no pin for this tool. It chooses a release that fits the GPU and the driver."
    if host.platform["wsl2"]:
        remedy = "Under WSL2, ask for latest in profiling_tool_versions, and update Windows' driver."
    return Finding("gpu_unsupported", evidence, remedy)


def _lacks_debugger_back_end(host: Host) -> bool:
    """Whether the library is absent that cuda-gdb needs from driver R525 and from L4T 36 on."""
    is_separate = host.driver_series >= 525 or numbers(host.platform["l4t"]) >= (36,)
    return is_separate and "libcudadebugger.so.1" not in host.facts["libraries"]


def _counters_closed(host: Host, evidence: str) -> Finding:
    if elsewhere := gpu_counters.elsewhere(host):
        return Finding("counters_closed_outside", evidence, elsewhere[1])
    if gpu_counters.opens_at_next_boot(host):
        return Finding("counters_await_reboot", evidence, gpu_counters.reboot_obstacle(host) or "Reboot.")
    if host.settings.gpu_counters == "admin":
        remedy = "That is what profiling_gpu_counters=admin asks for; use sudo."
        return Finding("counters_closed_outside", evidence, remedy)
    risk = "Who can read counters can watch others' work on the GPU."
    return Finding("counters_closed", evidence, f"Set profiling_gpu_counters to users or everyone. {risk}")
