"""The doctor's counterpart to choosing: which copy of each tool is in use. No source is asked."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._provisioner.types.packages import Survey
from ...._common.findings import Finding, about
from ...model.catalog import TOOLS
from ...model.choice import Choice
from ...model.tool import Tool
from ..host import Host, Presence
from . import candidates
from .chooser import Chooser

NO_OFFERS = Survey(offers=[], notes=[], error=None, cause=None)


def in_use(host: Host, names: Sequence[str]) -> tuple[dict[str, Choice], list[Finding]]:
    """The copies, and why the other tools have none."""
    choices: dict[str, Choice] = {}
    lacking = []
    for tool in (tool for tool in TOOLS.values() if tool.name in names):
        chooser = Chooser(host, tool, sources=None, survey=lambda _source, _spec: NO_OFFERS)
        choice = _copy_in_use(chooser, host.tool(tool))
        if choice:
            choices[tool.name] = choice
        else:
            lacking += about(tool.name, [chooser.hopeless() or _lacking(tool, host.tool(tool))])
    return choices, lacking


def _copy_in_use(chooser: Chooser, present: Presence) -> Choice | None:
    """The system's, so that a user's own shows as shadowing it; both are held to the rules."""
    tool = chooser.tool
    users = candidates.of_copy(tool, present.copy(present.provers))
    found = chooser.current or users or next(iter(chooser.installed), None)
    if not found or not found.copy:
        return None
    drawbacks = chooser.drawbacks(found) + (chooser.drawbacks(users) if users else [])
    if chooser.is_pinned_to_another(found):
        evidence = (
            f"{tool.label} {found.release} is in use, and {tool.version_setting} asks for {chooser.wish}."
        )
        drawbacks.append(Finding("tool_unfit", evidence, "Run set-up."))
    findings = list(dict.fromkeys(drawbacks))
    return Choice(str(found.release), "it is the one installed", found.copy["path"], findings=findings)


def run_set_up(tool: str | None) -> str:
    """The doctor also examines the tool of an error line, which the settings may lack."""
    return "Run set-up" if tool in (None, "nsys") else f"Run set-up with {tool} in profiling_tools"


def _lacking(tool: Tool, present: Presence) -> Finding:
    broken = present.proved
    if not broken:
        return Finding("tool_missing", f"{tool.label} is not installed.", f"{run_set_up(tool.name)}.")
    why = broken["error"] or "a part of it is missing, or its release is unknown"
    evidence = f"{broken['path']} is on PATH, and does not work: {why}"
    return Finding("tool_broken", evidence, f"{run_set_up(tool.name)}, which installs one that works.")
