"""A host's entry in report.json. docs/report.schema.json describes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._engine.state import State
from .._rules import access, counters, root_causes
from .._rules.error_lines import ERROR_LINES
from .._rules.host import Facts

Record = Mapping[str, Any]
OBSERVED = ("time", "platform", "exposure", "tools")


def host_record(state: State, facts: Facts, time: str, check_mode: bool) -> dict[str, Any]:
    return {
        "verdict": state.verdict,
        "fails": state.fails,
        "time": time,
        "run": state.playbook,
        "check_mode": check_mode,
        "platform": _platform(facts) if state.observed else None,
        "exposure": _exposure(facts) if state.observed else None,
        "tools": _tools(state),
        "changes": [change["change"] for change in state.changes],
        "applied": state.applied,
        "findings": [_finding(cause, state) for cause in root_causes.fold(state.found)],
        "proofs": state.proofs,
        "error": _error(state),
        "since_last_run": None,
        "last_seen": None,
    }


def _finding(cause: root_causes.Cause, state: State) -> dict[str, Any]:
    return {
        **cause.finding.as_dict(),
        "severity": cause.severity,
        "symptoms": [{"id": symptom.id, "evidence": symptom.evidence} for symptom in cause.symptoms],
        "acknowledged": state.acknowledged.get(cause.finding.id),
    }


def _platform(facts: Facts) -> dict[str, Any]:
    return {
        **facts["platform"],
        "distribution": facts["distribution"]["name"],
        "kernel": facts["system"]["kernel"],
        "driver": facts["driver"]["version"],
        "gpus": [gpu["name"] or gpu["pci_id"] for gpu in facts["gpus"]],
    }


def _exposure(facts: Facts) -> dict[str, Any]:
    node, admin_only = facts["counters"]["grant_node"], facts["counters"]["admin_only"]
    granted = admin_only and node and node["group"] == counters.GROUP
    return {
        "perf_event_paranoid": facts["kernel"]["perf_event_paranoid"]["live"],
        "ptrace_scope": facts["kernel"]["ptrace_scope"]["live"],
        "counters": "users" if granted else {0: "everyone", 1: "admin"}.get(admin_only),
        "debug_members": sorted((facts["groups"][access.GROUP] or {}).get("members", [])),
    }


def _tools(state: State) -> dict[str, Any]:
    return {
        name: {field: choice[field] for field in ("release", "path", "source", "reason")}
        for name, choice in state.choices.items()
    }


def _error(state: State) -> dict[str, Any] | None:
    """Which of the host's findings explain the error that the doctor was given."""
    if state.error_lines is None:
        return None
    lines = [known for known in ERROR_LINES if known.line in state.error_lines]
    explaining = [
        cause.finding.id
        for cause in root_causes.fold(state.found)
        if any(
            known.explains(found.id, found.tool)
            for found in (cause.finding, *cause.symptoms)
            for known in lines
        )
    ]
    return {"known_as": state.error_lines, "explained_by": list(dict.fromkeys(explaining))}


def following(earlier: Record, now: Record) -> dict[str, Any]:
    """A run that could not observe the host keeps what was last known of it."""
    seen = {field: earlier[field] for field in OBSERVED} if earlier["platform"] else earlier["last_seen"]
    return {
        **now,
        "since_last_run": _since({**earlier, **(seen or {}), "time": earlier["time"]}, now),
        "last_seen": None if now["platform"] else seen,
    }


def _since(earlier: Record, now: Record) -> dict[str, Any]:
    before, after = ({finding["id"] for finding in record["findings"]} for record in (earlier, now))
    seen = earlier["platform"] and now["platform"]
    values = [_comparable(record) if seen else {"verdict": record["verdict"]} for record in (earlier, now)]
    return {
        "time": earlier["time"],
        "differences": {
            name: [values[0].get(name), values[1].get(name)]
            for name in {**values[0], **values[1]}
            if values[0].get(name) != values[1].get(name)
        },
        "new_findings": sorted(after - before),
        # Of a host that was not reached, nothing is known to be gone.
        "gone_findings": sorted(before - after) if now["platform"] else [],
    }


def _comparable(record: Record) -> dict[str, Any]:
    return {
        "verdict": record["verdict"],
        "driver": record["platform"]["driver"],
        "kernel": record["platform"]["kernel"]["release"],
        **{name: tool["release"] for name, tool in record["tools"].items()},
        **record["exposure"],
    }
