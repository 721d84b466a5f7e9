"""Build a host's entry in report.json, and compare it with the entry of the run before.

docs/report.schema.json describes every field.
"""

from __future__ import annotations

from itertools import chain
from typing import TypedDict, cast

from ....module_utils._common.errors import required
from ....module_utils._provisioner.name_lists import MAX_REPORTED
from ....module_utils._provisioner.types.facts import Facts
from ....module_utils._provisioner.types.machine import Kernel, Platform
from ..._common.finding_kinds import FindingId, Severity, Verdict
from ..engine.state import Playbook, ProofEntry, State
from ..rules.diagnosis import root_causes
from ..rules.diagnosis.error_lines import ERROR_LINES
from ..rules.roles import debug_access, gpu_counters

TOOL_FIELDS = ("release", "path", "source", "reason", "sources_asked")


class Symptom(TypedDict):
    id: FindingId
    tool: str | None
    users: list[str]
    evidence: str


class ReportedFinding(TypedDict):
    id: FindingId
    severity: Severity
    tool: str | None
    evidence: str
    remedy: str
    users: list[str]
    lines: list[str]
    symptoms: list[Symptom]
    acknowledged: str | None


class ReportedPlatform(Platform):
    distribution: str
    kernel: Kernel
    driver: str | None
    gpus: list[str | None]


class Seen(TypedDict):
    """What a run observed of a host."""

    time: str
    platform: ReportedPlatform | None
    exposure: dict[str, object] | None
    tools: dict[str, dict[str, str | None]]


class SinceLastRun(TypedDict):
    time: str
    differences: dict[str, list[object]]
    new_findings: list[FindingId]
    gone_findings: list[FindingId]


class Record(Seen):
    verdict: Verdict
    fails: bool
    run: Playbook
    check_mode: bool
    changes: list[str]
    applied: bool
    findings: list[ReportedFinding]
    proofs: list[ProofEntry]
    error: dict[str, list[str]] | None
    since_last_run: SinceLastRun | None
    last_seen: Seen | None
    users: list[str]  # of a long list, the first
    user_count: int
    complete: bool  # whether the run looked at everything, so that a finding that it lacks is gone
    standing: dict[str, str]  # since when each finding has stood, by ``finding_key``


def host_record(state: State, facts: Facts | None, time: str, check_mode: bool) -> Record:
    facts = facts if state.observed else None  # those from a fact cache may be old
    causes = root_causes.group_by_cause(state.findings)
    findings = [reported(cause, state.acknowledged.get(cause.finding.id)) for cause in causes]
    users = users_in(facts) if facts else []
    return {
        "verdict": state.verdict,
        "fails": state.fails,
        "time": time,
        "run": state.playbook,
        "check_mode": check_mode,
        "platform": _platform(facts) if facts else None,
        "exposure": _exposure(facts) if facts else None,
        "tools": {
            name: {field: getattr(tool, field) for field in TOOL_FIELDS}
            for name, tool in state.choices.items()
        },
        "changes": [change["change"] for change in state.changes],
        "applied": state.applied,
        "findings": findings,
        "proofs": state.proofs,
        "error": _error(state),
        "since_last_run": None,
        "last_seen": None,
        "users": users[:MAX_REPORTED],
        "user_count": len(users),
        "complete": state.observed and state.has_all_roles and not state.stopped and not check_mode,
        "standing": dict.fromkeys(map(finding_key, findings), time),
    }


def users_in(facts: Facts) -> list[str]:
    """Every listed user, beginning with those who were inspected."""
    return [*(user["name"] for user in facts["users"]), *chain.from_iterable(facts["alike"].values())]


def finding_key(finding: ReportedFinding) -> str:
    return "/".join(filter(None, (finding["id"], finding["tool"])))


def has_new_problem(record: Record) -> bool:
    """Whether an error or warning is new and not acknowledged. On a host's first run, all are new."""
    since = record["since_last_run"]
    problems = {f["id"] for f in record["findings"] if f["severity"] != "info" and f["acknowledged"] is None}
    return bool(problems.intersection(since["new_findings"]) if since else problems)


def reported(cause: root_causes.Cause, acknowledged: str | None = None) -> ReportedFinding:
    """A finding with its symptoms, in the form of report.json."""
    return {
        **cast(ReportedFinding, cause.finding.as_dict()),
        "severity": cause.severity,
        "users": list(cause.finding.users[:MAX_REPORTED]),
        "lines": list(cause.finding.lines or [cause.finding.evidence]),
        "symptoms": [
            {
                "id": found.id,
                "tool": found.tool,
                "users": list(found.users[:MAX_REPORTED]),
                "evidence": found.evidence,
            }
            for found in cause.symptoms
        ],
        "acknowledged": acknowledged,
    }


def findings_and_symptoms(record: Record) -> list[ReportedFinding | Symptom]:
    return [one for found in record["findings"] for one in (found, *found["symptoms"])]


def _platform(facts: Facts) -> ReportedPlatform:
    return {
        **facts["platform"],
        "distribution": facts["distribution"]["name"],
        "kernel": facts["system"]["kernel"],
        "driver": facts["driver"]["version"],
        "gpus": [gpu["name"] or gpu["pci_id"] for gpu in facts["gpus"]],
    }


def _exposure(facts: Facts) -> dict[str, object]:
    """How far the host's security settings are open for profiling, and to whom."""
    node, admin_only = facts["counters"]["grant_node"], facts["counters"]["admin_only"]
    granted = admin_only and node and node["group"] == gpu_counters.GROUP
    group = facts["groups"][debug_access.GROUP]
    return {
        "perf_event_paranoid": facts["kernel"]["perf_event_paranoid"]["live"],
        "ptrace_scope": facts["kernel"]["ptrace_scope"]["live"],
        "counters": "users" if granted else {0: "everyone", 1: "admin", None: None}.get(admin_only),
        "debug_members": sorted(group["members"] if group else []),
    }


def _error(state: State) -> dict[str, list[str]] | None:
    """Which of the host's findings explain the error that the doctor was given."""
    if state.error_lines is None:
        return None
    lines = [known for known in ERROR_LINES if known.line in state.error_lines]
    explaining = [
        cause.finding.id for cause in root_causes.group_by_cause(state.findings) if cause.explains(lines)
    ]
    return {"known_as": state.error_lines, "explained_by": list(dict.fromkeys(explaining))}


def with_history(earlier: Record, now: Record) -> Record:
    """Add to a new entry what has changed since the earlier one, and since when each finding has stood.

    Only a complete run ends a finding. One that could not observe the host keeps what was last seen.
    """
    seen = earlier["last_seen"]
    if earlier["platform"]:
        seen = Seen(
            time=earlier["time"],
            platform=earlier["platform"],
            exposure=earlier["exposure"],
            tools=earlier["tools"],
        )
    before, after = ({finding["id"] for finding in record["findings"]} for record in (earlier, now))
    old, new = (_comparable(seen), _comparable(now)) if seen and now["platform"] else ({}, {})
    old["verdict"], new["verdict"] = earlier["verdict"], now["verdict"]
    since: SinceLastRun = {
        "time": earlier["time"],
        "differences": {
            name: [old.get(name), new.get(name)] for name in {**old, **new} if old.get(name) != new.get(name)
        },
        "new_findings": sorted(
            {f["id"] for f in now["findings"] if finding_key(f) not in earlier["standing"]}
        ),
        "gone_findings": sorted(before - after) if now["complete"] else [],
    }
    standing = {**now["standing"], **earlier["standing"]}
    if now["complete"]:
        standing = {key: standing[key] for key in now["standing"]}
    followed: Record = {**now, "since_last_run": since, "standing": standing}
    if now["platform"]:
        return followed
    return {**followed, "last_seen": seen, "users": earlier["users"], "user_count": earlier["user_count"]}


def _comparable(seen: Seen) -> dict[str, object]:
    platform = required(seen["platform"])
    releases = {name: tool["release"] for name, tool in seen["tools"].items()}
    return {
        "driver": platform["driver"],
        "kernel": platform["kernel"]["release"],
        **releases,
        **(seen["exposure"] or {}),
    }
