"""Reword remedies for a host that the collection does not manage, as when the command came from pip.

"Run set-up" helps nobody there. Each such step becomes one that the user can take, or a plain command for
their admin.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._common.finding_kinds import FindingId
from .._common.findings import Finding
from .tool_search import Found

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
DOES_NOT_START: tuple[FindingId, ...] = ("tool_broken", "toolkit_script_empty")
WHY_PARANOID = (
    "NVIDIA's profiler nsys needs that for call stacks. It lets every user sample their own programs."
)
CONDA_PACKAGES = {
    "nsys": "nsight-compute elfutils",  # the first holds an nsys, whose importer needs the second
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


def reworded(findings: Iterable[Finding], elsewhere: Mapping[str, Found]) -> list[Finding]:
    """``elsewhere`` has, by tool, a copy that starts although the user's PATH has none that does."""
    kept = [replace(found, remedy=_remedy(found)) for found in findings if found.id not in ONLY_FOR_SET_UP]
    for tool, copy in elsewhere.items():
        broken = [found for found in kept if found.tool == tool and found.id in DOES_NOT_START]
        off_path = off_the_path(tool, copy)
        kept = [replace(found, remedy=off_path.remedy) if found in broken else found for found in kept]
        kept += [] if broken else [off_path]
    return kept


def off_the_path(tool: str, copy: Found) -> Finding:
    remedy = f"To get {copy.path} in this shell, run `{copy.to_get_it}`."
    return Finding("tool_shadowed", f"{copy.path} is not on your PATH.", remedy, tool=tool)


def for_the_admin(finding_ids: Iterable[FindingId]) -> list[str]:
    """List what an admin does by hand about these findings."""
    return list(dict.fromkeys(filter(None, (_by_hand(finding_id, "") for finding_id in finding_ids))))


def _own_copy(tool: str) -> str:
    """Say how a user gets a tool without root."""
    package = CONDA_PACKAGES.get(tool)
    conda = f"run `conda install -c conda-forge {package}`, or " if package else ""
    return (
        f"Get a current copy of your own: {conda}install the .run file from NVIDIA's download page into your "
        "home. If another copy is on your PATH, put the new one's folder before it."
    )


def _missing_library(library: str) -> str:
    package = "elfutils" if library.startswith(("libdw.", "libelf.")) else f"the package that holds {library}"
    return (
        f"Ask an admin to install the system's package that holds {library}. Or install {package} with "
        "conda, and run `export LD_LIBRARY_PATH=$CONDA_PREFIX/lib` in the shell that runs the tool."
    )


def _remedy(finding: Finding) -> str:
    if finding.library:
        return _missing_library(finding.library)
    if finding.id in CURED_BY_AN_OWN_COPY:
        return _own_copy(finding.tool or "nsys")
    sentences = re.split(r"(?<=\.) (?=[A-Z])", RUN_IT_AGAIN.sub("", finding.remedy))
    steps = [_by_hand(finding.id, one) if NEEDS_THE_COLLECTION.search(one) else one for one in sentences]
    steps += [WHY_PARANOID] if finding.id.startswith("paranoid") else []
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
