"""Bring a host's entry in a report.json that an earlier release wrote up to today's form."""

from __future__ import annotations

from typing import Any, cast

from ..._common.finding_kinds import FindingId
from .record import Record, finding_key

# Each finding id that a release wrote and that no longer exists, with the id that took its place.
RENAMED_FINDINGS: dict[str, FindingId] = {
    "too_many_users": "bad_setting",
    "counters_refused": "bad_setting",
    "removal_failed": "step_failed",
    "disk_full": "cannot_write",
    "read_only": "cannot_write",
    "no_temporary_folder": "cannot_write",
    "another_run": "lock_timeout",
    "package_lock_timeout": "lock_timeout",
    "capture_rank_lost": "capture_unfinished",
    "capture_of_client": "no_report",
    "driver_libraries_added": "source_note",
    "source_enabled": "source_altered",
    "source_file_missing": "source_altered",
    "monitoring_impossible": "monitoring_off",
    "paranoid_overridden": "paranoid_too_strict",
    "ptrace_locked": "ptrace_too_strict",
    "ptrace_overridden": "ptrace_too_strict",
    "counters_not_live": "counters_unset",
    "counters_overridden": "counters_unset",
    "group_in_directory": "group_missing",
    "launcher_impossible": "launcher_missing",
}


def migrated(stored: dict[str, Any]) -> Record:
    """Fill in missing fields and rename findings, in place. A current entry stays as it is."""
    stored.setdefault("last_seen", None)
    stored.setdefault("users", [])
    stored.setdefault("user_count", len(stored["users"]))
    stored.setdefault("complete", bool(stored["platform"]) and not stored["check_mode"])
    stored.setdefault("standing", dict.fromkeys(map(finding_key, stored["findings"]), stored["time"]))
    for finding in stored["findings"]:
        for one in (finding, *finding["symptoms"]):
            one.setdefault("tool", None)
            one["id"] = _renamed(one["id"])
    # Where two findings have become one, the earlier date comes last and wins.
    by_date = sorted(stored["standing"].items(), key=lambda pair: pair[1], reverse=True)
    stored["standing"] = {_renamed(key): date for key, date in by_date}
    return cast(Record, stored)


def _renamed(key: str) -> str:
    """The key is a finding's id, perhaps followed by /TOOL."""
    finding_id, slash, tool = key.partition("/")
    return RENAMED_FINDINGS.get(finding_id, finding_id) + slash + tool
