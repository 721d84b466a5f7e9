"""What the rules for one concern conclude."""

from __future__ import annotations

from typing import Any, NamedTuple

from .findings import Finding


class Outcome(NamedTuple):
    findings: list[Finding]
    plan: dict[str, Any]  # what the concern's role is to do; empty when there is nothing

    @classmethod
    def merged(cls, *parts: Outcome) -> Outcome:
        """For plans that hold lists of steps. Two tools of one package may say the same thing."""
        plan: dict[str, list[Any]] = {}
        for kind, steps in (item for part in parts for item in part.plan.items() if item[1]):
            plan.setdefault(kind, []).extend(steps)
        return cls(list(dict.fromkeys(finding for part in parts for finding in part.findings)), plan)
