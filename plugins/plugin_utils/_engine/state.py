"""What is known of one host's run. It travels between tasks as a fact, and holds no secret."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .._rules import findings
from .._rules.choice import Choice
from .._rules.findings import Finding

FACT = "gpulab_profiling_run"
HOST_FACT = "gpulab_profiling"


@dataclass
class State:
    concerns: list[str]
    report_dir: str
    fail_on: list[str]
    excluded: bool = False  # by profiling_hosts in the inventory
    stopped: bool = False
    observed: bool = False  # the host's facts are of this run, and not from a cache
    choices: dict[str, dict[str, Any]] = field(default_factory=dict)  # by tool
    unmet: list[dict[str, Any]] = field(default_factory=list)  # why the other tools have none
    plan: dict[str, Any] = field(default_factory=dict)
    changes: list[dict[str, Any]] = field(default_factory=list)
    applied: bool = False
    findings: list[dict[str, Any]] = field(default_factory=list)
    proofs: list[dict[str, Any]] = field(default_factory=list)
    # For hosts that choose together: one release for the fleet, or one bundle for a platform.
    awaits_others: bool = False
    shared: dict[str, Any] = field(default_factory=dict)
    surveys: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, variables: Mapping[str, Any]) -> State | None:
        stored = variables.get("ansible_facts", {}).get(FACT)
        return cls(**stored) if stored else None

    @property
    def chosen(self) -> dict[str, Choice]:
        return {name: Choice(**choice) for name, choice in self.choices.items()}

    @property
    def found(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.findings]

    @property
    def verdict(self) -> str:
        return findings.verdict(finding["id"] for finding in self.findings)

    def add(self, more: Iterable[Finding]) -> None:
        self.findings = [*self.findings, *map(asdict, more)]

    def stop(self, *reasons: Finding) -> None:
        """What set-up meant to cure stays in ``changes``; as findings it would bury the cause."""
        self.findings = [finding for finding in self.findings if not finding["change"]]
        self.add(reasons)
        self.stopped, self.plan, self.awaits_others = True, {}, False
