"""Word the warnings, with remedies, about a tool's release that is in use although it is a poor fit."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding
from ...._common.release import Release
from ...model.release_rule import ANY, Effect, Rule
from ...model.tool import Tool
from ..host import Host
from .candidates import Candidate, wrong_build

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


def of_release(host: Host, tool: Tool, found: Candidate, against: Sequence[Rule]) -> Iterator[Finding]:
    in_use = f"{tool.label} {found.release} is in use"
    for rule in against:
        if rule.effect in FINDING_IDS:
            remedy = rule.remedy or _remedy(tool, rule)
            yield Finding(FINDING_IDS[rule.effect], f"{in_use}, but {rule.reason}.", remedy)
    if why := wrong_build(host, found):
        yield Finding("tool_unfit", f"{in_use}, but {why}.", f"To replace it, {SUPPLY_A_FILE}.")


def of_fallback(tool: Tool, release: Release, what: str, why_not_others: str) -> Finding:
    why = f", as no source offers a better one{why_not_others}" if why_not_others else ""
    remedy = (
        "Set-up looks for a better one once a day, or at once with profiling_refresh_sources. Give the host "
        f"a route to NVIDIA's repository or to a mirror, or {SUPPLY_A_FILE}. To keep this release, pin it "
        f"in {tool.version_setting}."
    )
    return Finding("tool_fallback", f"{tool.label} {release} is {what}{why}.", remedy)


def _remedy(tool: Tool, rule: Rule) -> str:
    setting = tool.version_setting
    if rule.effect == "stopgap":
        return f"Run set-up with no pin and with NVIDIA's repository in reach, or {SUPPLY_A_FILE}."
    if rule.first not in (None, ANY) and not rule.last:
        return f"This release is too new. Run set-up with no pin in {setting}, to get an older one."
    return f"Ask for latest in {setting}. If no source has a better release, {SUPPLY_A_FILE}."


def of_closed_folder(host: Host, tool: Tool) -> Finding | None:
    """Report a tool in a folder that users may not enter, unless an ordinary user does reach it."""
    folder = host.tool(tool).closed_folder
    if not folder or (host.tool(tool).for_user and host.facts["prover"]["uid"] != 0):
        return None
    evidence = f"{tool.label} is in {folder}, which ordinary users may not enter."
    return Finding("tool_broken", evidence, f"Run `sudo chmod o+rx {shlex.quote(folder)}`.")
