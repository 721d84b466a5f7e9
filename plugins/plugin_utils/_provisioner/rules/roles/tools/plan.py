"""All that the tools role is to do on a host."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ......module_utils._common.catalog import ToolName
from ....._common.findings import curable
from ....model.catalog import TOOLS
from ....model.choice import Choice
from ....model.plan import Install, Outcome
from ....model.tool import has_tool
from ...host import Host
from . import command, forecast, launchers, remote_target, sharing, vscode


def decide(
    host: Host, names: Collection[ToolName], choices: Mapping[str, Choice], with_launchers: bool
) -> Outcome:
    parts = [command.decide(host, TOOLS[name], choice) for name, choice in choices.items()]
    parts += [sharing.decide(host, choices), _own_sources(host)]
    if has_tool(names, "vscode") and has_tool(choices, "cuda_gdb"):
        parts.append(
            vscode.decide(host, forecast.copy_of(host, TOOLS["cuda_gdb"], choices["cuda_gdb"])["path"])
        )
    if has_tool(names, "remote_target"):
        parts.append(remote_target.decide(host))
    if with_launchers:
        parts.append(launchers.decide(host))
    whole = Outcome.merged(*parts)
    if "installs" in whole.plan:
        whole.plan["installs"] = _by_source(whole.plan["installs"])
    return whole


def _own_sources(host: Host) -> Outcome:
    files = host.facts["repositories"]["ours_enabled"]
    findings = [
        curable("source_enabled", f"Upgrades can take packages from {file}.", f"disable {file}")
        for file in files
    ]
    lost = host.facts["ledger"]["lost_sources"]
    findings += [
        curable("source_file_missing", f"{file} has been deleted.", f"write {file} again") for file in lost
    ]
    return Outcome(findings, {"sources_off": [*files, *lost]})


def _by_source(installs: list[Install]) -> list[Install]:
    """One transaction a source, as each reads all the indexes again. An archive is a source of its own."""
    specs: dict[str | None, list[str]] = {}
    for install in installs:
        specs.setdefault(install["source"], []).extend(install["specs"])
    return [{"specs": list(dict.fromkeys(listed)), "source": source} for source, listed in specs.items()]
