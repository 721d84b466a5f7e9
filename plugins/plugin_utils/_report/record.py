"""A host's entry in report.json."""

from __future__ import annotations

from typing import Any

from .._engine.state import State
from .._rules.host import Facts

SEVERITIES = ("error", "warning", "info")


def host_record(state: State, facts: Facts, time: str, check_mode: bool) -> dict[str, Any]:
    findings = sorted(state.found, key=lambda finding: SEVERITIES.index(finding.severity))
    return {
        "verdict": state.verdict,
        "time": time,
        "check_mode": check_mode,
        "platform": _platform(facts) if state.observed else None,
        "tools": _tools(state),
        "changes": [change["change"] for change in state.changes],
        "applied": state.applied,
        "findings": [finding.as_dict() for finding in findings],
        "proofs": state.proofs,
    }


def _platform(facts: Facts) -> dict[str, Any]:
    return {
        **facts["platform"],
        "distribution": facts["distribution"]["name"],
        "kernel": facts["system"]["kernel"],
        "driver": facts["driver"]["version"],
        "gpus": [gpu["name"] or gpu["pci_id"] for gpu in facts["gpus"]],
    }


def _tools(state: State) -> dict[str, Any]:
    return {
        name: {field: choice[field] for field in ("release", "path", "source", "reason")}
        for name, choice in state.choices.items()
    }
