"""Choose a release of every tool that a host is to have."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, Stop, about
from ...._common.release import Release, numbers
from ...model.catalog import TOOLS
from ...model.choice import Choice
from ...model.release_rule import Rule
from ...model.tool import Tool
from . import limits

# These concern one tool. A wrong key or a bad file concerns the host.
ONE_TOOLS_OWN: tuple[FindingId, ...] = ("tool_unavailable", "driver_at_risk")


def choose_all(
    names: Sequence[str],
    choose: Callable[[Tool, list[Rule]], Choice],
    settled: Mapping[str, Choice] | None = None,
) -> tuple[dict[str, Choice], list[Finding]]:
    """The choices, and why the other tools have none. Raises Stop when none of the tools can be had."""
    choices, unmet = dict(settled or {}), []
    for tool in TOOLS.values():
        if tool.name in names and tool.name not in choices:
            try:
                choices[tool.name] = choose(tool, _rules_from_others(tool, choices))
            except Stop as stop:
                if stop.findings[0].id not in ONE_TOOLS_OWN:
                    raise
                unmet += about(tool.name, stop.findings)
    if unmet and len(unmet) == len(names):
        raise Stop(*unmet)
    return choices, unmet


def _rules_from_others(tool: Tool, choices: Mapping[str, Choice]) -> list[Rule]:
    writer = tool.opens_reports_of
    if writer is None or writer not in choices:
        return []
    return limits.matching_gui(TOOLS[writer].label, Release(numbers(choices[writer].release)))
