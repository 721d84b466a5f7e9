"""Reword remedies for a host that the collection does not manage, as when the command came from pip.

"Run set-up" helps nobody there. Each such step becomes one that the user can take, or a plain command for
their admin.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from .._common.finding_kinds import FindingId
from .._common.findings import Finding

NEEDS_THE_COLLECTION = re.compile(r"(?i)set-up|\bprofiling_[a-z]")
RUN_IT_AGAIN = re.compile(r",? (and|then) run set-up again")
# fmt: off
# These say only that the host is not as set-up would leave it.
ONLY_FOR_SET_UP: tuple[FindingId, ...] = (
    "not_set_up", "tool_not_on_path", "tool_shadowed", "tool_fallback", "shared_files_unprepared",
)
CURED_BY_AN_OWN_COPY: tuple[FindingId, ...] = (
    "tool_missing", "tool_broken", "tool_damaged", "tool_library_missing", "nsys_importer_missing",
    "toolkit_script_empty", "tool_unfit", "tool_known_bad", "tool_unreliable", "tool_discouraged",
    "gpu_unsupported", "capture_stalled",
)
# fmt: on
CONDA_PACKAGES = {
    "nsys": "nsight-compute",  # which holds an nsys
    "ncu": "nsight-compute",
    "cuda_gdb": "cuda-gdb",
    "compute_sanitizer": "cuda-sanitizer-api",
    "cupti": "cuda-cupti",
}
# What an admin does by hand in place of a setting or of a finding's cure, by a pattern for either name.
BY_HAND = {
    "paranoid": "An admin can allow sampling with `sudo sysctl kernel.perf_event_paranoid=1`, and keep that "
    "setting in a file in /etc/sysctl.d.",
    "ptrace|debug_attach": "An admin can allow attaching with `sudo sysctl kernel.yama.ptrace_scope=0`.",
    "counters_closed$|gpu_counters": "An admin can open the GPU's counters: write `options nvidia "
    "NVreg_RestrictProfilingToAdminUsers=0` into a file in /etc/modprobe.d, rebuild the initramfs and "
    "reboot.",
    "group_missing|debug_nodes": "An admin can add this user to the group debug, and open the GPU's debug "
    "device nodes to that group.",
    "shared_": "Use a temporary folder of your own, with `export TMPDIR=$(mktemp -d)`.",
    "wsl_timestamps": "Add the line CuptiUseRawGpuTimestamps=false to the file that `nsys -z` names.",
    "proof_on_": "Try it again on a GPU that is idle and drives no display.",
    "proof_prefix": "Run this command inside a job, as with `srun --gres=gpu:1`.",
    "capture_user": "Sampling may need root on this Tegra, so run the capture with sudo.",
    "_versions?$": "Another release of the tool may work.",
}


def reworded(findings: Iterable[Finding]) -> list[Finding]:
    return [replace(found, remedy=_remedy(found)) for found in findings if found.id not in ONLY_FOR_SET_UP]


def _own_copy(tool: str) -> str:
    """Say how a user gets a tool without root."""
    package = CONDA_PACKAGES.get(tool)
    conda = f"run `conda install -c conda-forge {package}`, or " if package else ""
    return (
        f"Get a current copy of your own, which needs no root: {conda}install NVIDIA's .run file into your "
        "home. If another copy is on your PATH, put the new one's folder before it."
    )


def _remedy(finding: Finding) -> str:
    if finding.id in CURED_BY_AN_OWN_COPY:
        return _own_copy(finding.tool or "nsys")
    sentences = re.split(r"(?<=\.) (?=[A-Z])", RUN_IT_AGAIN.sub("", finding.remedy))
    steps = [_by_hand(finding.id, one) if NEEDS_THE_COLLECTION.search(one) else one for one in sentences]
    remedy = " ".join(dict.fromkeys(filter(None, steps)))
    return remedy or (finding.remedy and "An admin has to look into this.")


def _by_hand(finding_id: FindingId, sentence: str) -> str | None:
    """Replace a sentence that names set-up or one of its settings. None drops it."""
    for name in (*re.findall(r"profiling_\w+", sentence), finding_id):
        for pattern, step in BY_HAND.items():
            if re.search(pattern, name):
                return step
    _before, which_will, change = sentence.partition(", which will ")
    return f"An admin has to {change}" if which_will else None
