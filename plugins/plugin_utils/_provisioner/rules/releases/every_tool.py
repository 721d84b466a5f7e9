"""Choose a release for every tool that a host is to have. A tool that cannot be had stops no other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, Stop, about
from ...._common.release import Release, numbers
from ...model.catalog import TOOLS
from ...model.choice import Choice
from ...model.release_rule import Rule
from ...model.tool import Tool

# These failures stop only one tool. Any other, such as a wrong key or a bad file, stops the host.
PER_TOOL_FAILURES: tuple[FindingId, ...] = ("tool_unavailable", "driver_at_risk")


def choose_all(
    names: Sequence[str],
    choose: Callable[[Tool, list[Rule]], Choice],
    settled: Mapping[str, Choice] | None = None,
) -> tuple[dict[str, Choice], list[Finding]]:
    """Return the choices, and why the other tools have none. Raises Stop when no tool can be had."""
    choices, unmet = dict(settled or {}), []
    for tool in TOOLS.values():
        if tool.name in names and tool.name not in choices:
            try:
                choices[tool.name] = choose(tool, list(_rules_for_gui(tool, choices)))
            except Stop as stop:
                if stop.findings[0].id not in PER_TOOL_FAILURES:
                    raise
                unmet += about(tool.name, stop.findings)
    if unmet and len(unmet) == len(names):
        raise Stop(*unmet)
    return choices, unmet


def _rules_for_gui(tool: Tool, choices: Mapping[str, Choice]) -> Iterator[Rule]:
    """Tie a GUI to the tool whose reports it opens. The same release is best, as one package holds both."""
    writer = tool.opens_reports_of
    if writer and writer in choices:
        label, release = TOOLS[writer].label, Release(numbers(choices[writer].release))
        yield Rule(f"it opens no report from {label} {release}", last=release.preceding, effect="known_bad")
        yield Rule(f"{label} is {release}", first=release.following, effect="second_best")
