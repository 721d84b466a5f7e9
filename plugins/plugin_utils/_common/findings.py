"""A finding is one problem on a host or in a capture, with its evidence and its remedy.

A host's verdict, such as ready or not_ready, is the worst that any of its findings allows.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .finding_kinds import KINDS, VERDICTS, FindingId, Severity, Verdict


@dataclass(frozen=True)
class Finding:
    id: FindingId
    evidence: str
    remedy: str  # empty if nothing needs to be done; a command to type stands in backticks
    change: str | None = None  # what set-up does about it, if it can
    tool: str | None = None  # the tool or launcher that it is about
    library: str | None = None  # the library that it is about
    users: tuple[str, ...] = ()  # whom it is about, if not everybody
    cause: FindingId | None = None  # the finding that it is a symptom of, where that is known for certain
    lines: tuple[str, ...] = ()  # the evidence as a headline and its details, if it has any

    def __post_init__(self) -> None:
        """End the evidence with a full stop, as it often ends in a tool's own words."""
        if not self.evidence.endswith((".", "?", "!")):
            object.__setattr__(self, "evidence", f"{self.evidence}.")
        for name in ("users", "lines"):  # which come back from JSON as lists
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def severity(self) -> Severity:
        return KINDS[self.id].severity

    def as_dict(self) -> dict[str, str | None]:
        return {field: getattr(self, field) for field in ("id", "severity", "tool", "evidence", "remedy")}


def detailed(finding_id: FindingId, headline: str, details: Iterable[str], remedy: str) -> Finding:
    lines = (headline, *filter(None, details))
    return Finding(finding_id, " ".join(lines), remedy, lines=lines)


def about(tool: str, findings: Iterable[Finding]) -> list[Finding]:
    """Mark the findings as being about this tool."""
    return [replace(finding, tool=tool) for finding in findings]


def curable(finding_id: FindingId, evidence: str, change: str) -> Finding:
    """Make a finding that set-up can fix by itself, through the change that ``change`` describes."""
    remedy = f"Set-up should {change}. If set-up has just run, something has undone that change."
    return Finding(finding_id, evidence, remedy, change)


def verdict(finding_ids: Iterable[FindingId]) -> Verdict:
    return max((KINDS[finding_id].verdict for finding_id in finding_ids), key=VERDICTS.index, default="ready")


class Stop(Exception):
    """Nothing more may be done on this host."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].evidence)
        self.findings = findings
