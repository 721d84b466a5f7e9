"""Let a host that is on a fallback ask its sources for something better at most once a day.

Where NVIDIA's servers are out of reach, asking takes many times as long as the rest of a run.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .....module_utils._common.errors import without_credentials
from ...._common.finding_kinds import FindingId
from ...._common.findings import Stop
from ...._common.version import VERSION
from ...model.choice import Choice
from ...model.release_rule import Rule
from ...model.tool import Tool
from ..host import Host
from ..platforms import sources
from .chooser import Chooser

MAX_AGE_SECONDS = 23 * 3600  # so that a nightly run asks every night
ON_A_FALLBACK: tuple[FindingId, ...] = ("tool_fallback", "tool_unreliable", "tool_unfit", "tool_known_bad")


def digest(host: Host) -> str:
    """Hash what the sources' answers and the choice among them depend on. It holds no password."""
    settings, facts = host.settings, host.facts
    asked = [(source.label, source.arguments, bool(source.credentials)) for source in sources.for_host(host)]
    access = (
        without_credentials(settings.proxy or ""),
        settings.no_proxy,
        settings.ca_file,
        settings.network_timeout,
    )
    wanted = settings.tools, settings.nsys_version, settings.tool_versions, settings.nsys_gui_version
    copies = {name: [copy["path"] for copy in tool["copies"]] for name, tool in facts["tools"].items()}
    hardware = sorted(host.gpu_generations), host.driver_version, host.cuda, facts["system"]["glibc"]
    parts = [
        VERSION,
        asked,
        access,
        wanted,
        settings.release_rules,
        copies,
        hardware,
        facts["repositories"]["stamp"],
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def without_asking(host: Host, tool: Tool, rules: Sequence[Rule]) -> Choice | None:
    """Keep the tool's fallback if the sources had nothing better within the last day; else None."""
    check = host.facts["source_check"]
    if not check or tool.name not in check["passed_over"] or host.settings.refresh_sources:
        return None
    if not 0 <= host.facts["system"]["time"] - check["time"] < MAX_AGE_SECONDS or check["digest"] != digest(
        host
    ):
        return None
    chooser = Chooser.among_installed(host, tool, rules)
    chooser.passed_over = [(pair[0], pair[1]) for pair in check["passed_over"][tool.name]]
    try:
        choice = chooser.choose()
    except Stop:
        return None
    copy = host.tool(tool).copy(choice.path)
    return replace(choice, sources_asked=_date(check["time"])) if copy and not copy["damaged"] else None


def newly_asked(choices: Mapping[str, Choice]) -> dict[str, list[list[str]]]:
    """Return what to store of the tools that are on a fallback, if this run has asked for any of them."""
    fallbacks = {name: choice for name, choice in choices.items() if _is_fallback(choice)}
    is_new = any(not choice.sources_asked for choice in fallbacks.values())
    return {name: choice.passed_over for name, choice in fallbacks.items()} if is_new else {}


def dated(host: Host, choices: Mapping[str, Choice]) -> dict[str, Choice]:
    """Mark each fallback with this run's time, unless it has that of an earlier asking."""
    now = _date(host.facts["system"]["time"])
    return {
        name: replace(choice, sources_asked=choice.sources_asked or now) if _is_fallback(choice) else choice
        for name, choice in choices.items()
    }


def _is_fallback(choice: Choice) -> bool:
    return bool(choice.passed_over) and any(finding.id in ON_A_FALLBACK for finding in choice.findings)


def _date(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
