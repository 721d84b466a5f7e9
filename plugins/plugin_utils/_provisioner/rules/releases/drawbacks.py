"""The findings for a release that is in use although something speaks against it."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding
from ...._common.release import Release
from ...model.release_rule import ANY, Effect, Rule
from ...model.tool import Tool
from ..host import Host

SUPPLY_A_FILE = (
    "download one for this platform from NVIDIA (for a Jetson, the Tegra edition) and list it in "
    "profiling_files"
)
FINDING_IDS: dict[Effect, FindingId] = {
    "forbid": "tool_unfit",
    "known_bad": "tool_known_bad",
    "discourage": "tool_discouraged",
    "stopgap": "tool_unreliable",
}


def of_rules(tool: Tool, release: Release, against: Sequence[Rule]) -> list[Finding]:
    return [
        Finding(
            FINDING_IDS[rule.effect],
            f"{tool.label} {release} is in use, but {rule.reason}.",
            rule.remedy or _remedy(tool, rule),
        )
        for rule in against
        if rule.effect in FINDING_IDS
    ]


def _remedy(tool: Tool, rule: Rule) -> str:
    if rule.effect == "stopgap":
        return f"Run set-up with no pin and with NVIDIA's repository in reach, or {SUPPLY_A_FILE}."
    if rule.first not in (None, ANY) and not rule.last:
        return (
            f"This release is too new. Run set-up with no pin in {tool.version_setting}, to get an older one."
        )
    return f"Ask for latest in {tool.version_setting}. If no source has a better release, {SUPPLY_A_FILE}."


def of_build(tool: Tool, release: Release, wrong_build: str | None) -> list[Finding]:
    evidence = f"{tool.label} {release} is in use, but {wrong_build}."
    return [Finding("tool_unfit", evidence, f"To replace it, {SUPPLY_A_FILE}.")] if wrong_build else []


def of_fallback(tool: Tool, release: Release, what: str | None, why_not_others: str) -> list[Finding]:
    why = f", as no source offers a better one{why_not_others}" if why_not_others else ""
    remedy = (
        "Set-up replaces it once a source has a better one. Give the host a route to NVIDIA's repository or "
        f"to a mirror, or {SUPPLY_A_FILE}. To keep this release, pin it in {tool.version_setting}."
    )
    return [Finding("tool_fallback", f"{tool.label} {release} is {what}{why}.", remedy)] if what else []


def of_closed_folder(host: Host, tool: Tool) -> Finding | None:
    """No other release would fare better there. It may be meant so, if an ordinary user reaches the tool."""
    folder = host.tool(tool).closed_folder
    if not folder or (host.tool(tool).provers and host.facts["prover"]["uid"] != 0):
        return None
    evidence = f"{tool.label} is in {folder}, which ordinary users may not enter."
    return Finding("tool_broken", evidence, f"Run `sudo chmod o+rx {shlex.quote(folder)}`.")
