"""Group a host's findings (its problems) by root cause, so that reports show symptoms beneath their cause."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...._common.finding_kinds import SEVERITIES, FindingId, Severity
from ...._common.findings import Finding
from .error_lines import ErrorLine

HALF_INSTALLED: tuple[FindingId, ...] = (
    "tool_missing", "tool_damaged", "tool_broken", "tool_library_missing", "nsys_importer_missing",
    "injection_library_missing", "toolkit_script_empty", "tool_not_on_path",
)  # fmt: skip
CLOSED_DEVICE: tuple[FindingId, ...] = ("gpu_unusable", "debug_nodes_closed")
# Each symptom's possible causes, the likeliest first.
CAUSES: dict[FindingId, tuple[FindingId, ...]] = {
    "no_report": HALF_INSTALLED,
    "program_fails_under_tool": ("tool_damaged", "tool_library_missing"),
    "own_copy_fails": ("toolkit_script_empty", "tool_shadowed", "tool_not_on_path"),
    "gpu_unsupported": ("tool_unfit",),
    "raw_timestamps_fail": ("wsl_timestamps",),
    "shared_lock_refused": ("shared_files_closed", "shared_file_foreign"),
    "proof_failed": (
        *HALF_INSTALLED,
        "launcher_missing",
        "vscode_incomplete",
        "remote_target_lacks",
        "login_shell_noisy",
        "tmp_noexec",
        "wsl_timestamps",
        *CLOSED_DEVICE,
    ),
    "nsys_importer_missing": ("tool_damaged", "tool_library_missing"),
    "tool_shadowed": ("tool_broken", "toolkit_script_empty"),
    "no_samples": ("paranoid_too_strict",),
    "no_call_stacks": ("tool_known_bad", "paranoid_in_container", "paranoid_too_strict"),
    "counters_closed": ("counters_unset",),
    "counters_closed_outside": ("counters_not_ours",),
    "counters_in_use": ("dcgm_running",),
    "debugger_back_end_missing": (*CLOSED_DEVICE, "tmp_noexec"),
    "tool_unavailable": ("repository_conflict", "clock_wrong"),
    "user_unknown": ("directory_unreachable",),
    "group_empty": ("directory_unreachable",),
}


class Cause(NamedTuple):
    finding: Finding
    symptoms: list[Finding]

    @property
    def severity(self) -> Severity:
        return min((finding.severity for finding in (self.finding, *self.symptoms)), key=SEVERITIES.index)

    def explains(self, errors: Sequence[ErrorLine]) -> bool:
        findings = (self.finding, *self.symptoms)
        return any(known.explains(found.id, found.tool) for found in findings for known in errors)


def group_by_cause(findings: Sequence[Finding]) -> list[Cause]:
    """Group the findings under their root causes, the gravest first."""
    causes: dict[Finding, Cause] = {}
    for finding in findings:
        root = finding
        while cause := _cause_of(root, findings):
            root = cause
        causes.setdefault(root, Cause(root, [])).symptoms.extend([finding] if finding != root else [])
    return sorted(causes.values(), key=lambda cause: SEVERITIES.index(cause.severity))


def _cause_of(symptom: Finding, findings: Sequence[Finding]) -> Finding | None:
    """Find the finding that causes this one. What is wrong for some users explains nothing for others."""
    related = [
        found
        for found in findings
        if found.tool in (None, symptom.tool) and (not found.users or set(found.users) & set(symptom.users))
    ]
    names = (*CAUSES.get(symptom.id, ()), symptom.cause)
    return next((found for name in names for found in related if found.id == name), None)
