"""Bring a host's entry in a report.json that an earlier release wrote up to today's form."""

from __future__ import annotations

from typing import Any, cast

from ..._common.finding_kinds import FindingId
from .record import Record, finding_key

# Each finding id that a release wrote and that no longer exists, with the id that took its place.
RENAMED_FINDINGS: dict[str, FindingId] = {}


def migrated(stored: dict[str, Any]) -> Record:
    """Fill in missing fields and rename findings, in place. A current entry stays as it is."""
    stored.setdefault("last_seen", None)
    stored.setdefault("users", [])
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
