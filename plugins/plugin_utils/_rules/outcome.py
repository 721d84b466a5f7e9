"""What the rules for one concern conclude."""

from __future__ import annotations

from typing import Any, NamedTuple

from .findings import Finding


class Outcome(NamedTuple):
    findings: list[Finding]
    plan: dict[str, Any]  # what the concern's role is to do; empty when there is nothing
