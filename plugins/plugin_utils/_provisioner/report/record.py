"""A host's entry in report.json. docs/report.schema.json describes it."""

from __future__ import annotations

from typing import TypedDict, cast

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.facts import Facts
from ....module_utils._provisioner.types.machine import Kernel, Platform
from ..._common.finding_kinds import FindingId, Severity, Verdict
from ..engine.state import Playbook, ProofEntry, State
from ..rules.diagnosis import root_causes
from ..rules.diagnosis.error_lines import ERROR_LINES
from ..rules.roles import debug_access, gpu_counters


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


class Since(TypedDict):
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
    since_last_run: Since | None
    last_seen: Seen | None
    users: list[str]
    complete: bool  # whether the run looked at everything, so that a finding that it lacks is gone
    standing: dict[str, str]  # since when each finding has stood, by ``key_of``


def host_record(state: State, facts: Facts | None, time: str, check_mode: bool) -> Record:
    causes = root_causes.fold(state.findings)
    findings = [reported(cause, state.acknowledged.get(cause.finding.id)) for cause in causes]
    return {
        "verdict": state.verdict,
        "fails": state.fails,
        "time": time,
        "run": state.playbook,
        "check_mode": check_mode,
        "platform": _platform(facts) if facts and state.observed else None,
        "exposure": _exposure(facts) if facts and state.observed else None,
        "tools": {
            name: {"release": tool.release, "path": tool.path, "source": tool.source, "reason": tool.reason}
            for name, tool in state.choices.items()
        },
        "changes": [change["change"] for change in state.changes],
        "applied": state.applied,
        "findings": findings,
        "proofs": state.proofs,
        "error": _error(state),
        "since_last_run": None,
        "last_seen": None,
        "users": [user["name"] for user in facts["users"]] if facts and state.observed else [],
        "complete": state.observed and state.is_whole and not state.stopped and not check_mode,
        "standing": dict.fromkeys(map(key_of, findings), time),
    }


def key_of(finding: ReportedFinding) -> str:
    return "/".join(filter(None, (finding["id"], finding["tool"])))


def has_new_problem(record: Record) -> bool:
    """Of a host that the report did not hold, every finding is new."""
    since = record["since_last_run"]
    problems = {f["id"] for f in record["findings"] if f["severity"] != "info" and f["acknowledged"] is None}
    return bool(problems.intersection(since["new_findings"]) if since else problems)


def migrated(stored: Record) -> Record:
    """An entry of an earlier release, whose findings have stood since that entry's time at least."""
    standing = dict.fromkeys(map(key_of, stored["findings"]), stored["time"])
    complete = bool(stored["platform"]) and not stored["check_mode"]
    return cast(
        Record, {"last_seen": None, "users": [], "complete": complete, "standing": standing, **stored}
    )


def reported(cause: root_causes.Cause, acknowledged: str | None = None) -> ReportedFinding:
    return {
        **cast(ReportedFinding, cause.finding.as_dict()),
        "severity": cause.severity,
        "users": list(cause.finding.users),
        "lines": list(cause.finding.lines or [cause.finding.evidence]),
        "symptoms": [
            {"id": found.id, "tool": found.tool, "users": list(found.users), "evidence": found.evidence}
            for found in cause.symptoms
        ],
        "acknowledged": acknowledged,
    }


def with_symptoms(record: Record) -> list[ReportedFinding | Symptom]:
    """Each has a tool, though the symptoms in an earlier release's report name none."""
    return [
        one
        for found in record["findings"]
        for one in (found, *(cast(Symptom, {"tool": None, **symptom}) for symptom in found["symptoms"]))
    ]


def _platform(facts: Facts) -> ReportedPlatform:
    return {
        **facts["platform"],
        "distribution": facts["distribution"]["name"],
        "kernel": facts["system"]["kernel"],
        "driver": facts["driver"]["version"],
        "gpus": [gpu["name"] or gpu["pci_id"] for gpu in facts["gpus"]],
    }


def _exposure(facts: Facts) -> dict[str, object]:
    node, admin_only = facts["counters"]["grant_node"], facts["counters"]["admin_only"]
    granted, group = (
        admin_only and node and node["group"] == gpu_counters.GROUP,
        facts["groups"][debug_access.GROUP],
    )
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
    explaining = [cause.finding.id for cause in root_causes.fold(state.findings) if cause.explains(lines)]
    return {"known_as": state.error_lines, "explained_by": list(dict.fromkeys(explaining))}


def following(earlier: Record, now: Record) -> Record:
    """Only a complete run ends a finding. One that could not observe the host keeps what was last seen."""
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
    since: Since = {
        "time": earlier["time"],
        "differences": {
            name: [old.get(name), new.get(name)] for name in {**old, **new} if old.get(name) != new.get(name)
        },
        "new_findings": sorted({f["id"] for f in now["findings"] if key_of(f) not in earlier["standing"]}),
        "gone_findings": sorted(before - after) if now["complete"] else [],
    }
    standing = {**now["standing"], **earlier["standing"]}
    if now["complete"]:
        standing = {key: standing[key] for key in now["standing"]}
    followed: Record = {**now, "since_last_run": since, "standing": standing}
    return followed if now["platform"] else {**followed, "last_seen": seen, "users": earlier["users"]}


def _comparable(seen: Seen) -> dict[str, object]:
    platform = required(seen["platform"])
    releases = {name: tool["release"] for name, tool in seen["tools"].items()}
    return {
        "driver": platform["driver"],
        "kernel": platform["kernel"]["release"],
        **releases,
        **(seen["exposure"] or {}),
    }
