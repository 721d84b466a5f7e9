"""Find which copy of each tool is in use on a host, and what is wrong with it, asking no package source.
The doctor, which diagnoses a host and installs nothing, uses this in place of choosing a release.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...._common.findings import Finding, about
from ...model.catalog import TOOLS
from ...model.choice import Choice
from ...model.tool import Tool
from ..host import Host, InstalledTool
from . import candidates
from .chooser import Chooser


def in_use(host: Host, names: Sequence[str]) -> tuple[dict[str, Choice], list[Finding]]:
    """Return the copy in use of each tool, and a finding for each tool that has none."""
    choices: dict[str, Choice] = {}
    lacking = []
    for tool in (tool for tool in TOOLS.values() if tool.name in names):
        chooser = Chooser.among_installed(host, tool)
        choice = _copy_in_use(chooser, host.tool(tool))
        if choice:
            choices[tool.name] = choice
        else:
            lacking += about(tool.name, [chooser.hopeless() or _lacking(tool, host.tool(tool))])
    return choices, lacking


def _copy_in_use(chooser: Chooser, present: InstalledTool) -> Choice | None:
    """Judge the system's copy and the user's. The system's is returned, so that the other shadows it."""
    tool = chooser.tool
    users = candidates.of_copy(tool, present.copy(present.for_user))
    found = chooser.current or users or next(iter(chooser.installed), None)
    if not found or not found.copy:
        return None
    drawbacks = [*chooser.drawbacks(found), *(chooser.drawbacks(users) if users else ())]
    if chooser.is_pinned_to_another(found):
        pin = f"{tool.version_setting} asks for {chooser.pin}"
        evidence = f"{tool.label} {found.release} is in use, and {pin}."
        drawbacks.append(Finding("tool_unfit", evidence, "Run set-up."))
    findings = list(dict.fromkeys(drawbacks))
    return Choice(str(found.release), "it is the one installed", found.copy["path"], findings=findings)


def run_set_up(tool: str | None) -> str:
    """Word the advice to run set-up, naming the tool, since profiling_tools may lack it."""
    return "Run set-up" if tool in (None, "nsys") else f"Run set-up with {tool} in profiling_tools"


def _lacking(tool: Tool, present: InstalledTool) -> Finding:
    broken = present.proved
    if not broken:
        return Finding("tool_missing", f"{tool.label} is not installed.", f"{run_set_up(tool.name)}.")
    why = broken["error"] or "a part of it is missing, or its release is unknown"
    evidence = f"{broken['path']} is on PATH, and does not work: {why}"
    return Finding("tool_broken", evidence, f"{run_set_up(tool.name)}, which installs one that works.")
