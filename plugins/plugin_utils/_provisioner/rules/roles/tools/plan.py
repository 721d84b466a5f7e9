"""Put together the findings and steps of the role ``tools``: each tool's install and commands, the files that
tools share, set-up's own package repositories, VS Code, a remote GUI's needs, and the site's launchers.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ......module_utils._common.catalog import ToolName
from ....._common.findings import curable
from ....model.catalog import TOOLS
from ....model.choice import Choice
from ....model.plan import FindingsAndSteps, Install, Outcome
from ....model.tool import has_tool
from ...host import Host
from . import (
    command,
    host_command,
    launchers,
    monitoring,
    predicted_paths,
    remote_target,
    shared_folder,
    sharing,
    vscode,
)


def decide(
    host: Host,
    names: Collection[ToolName],
    choices: Mapping[str, Choice],
    *,
    with_launchers: bool,
    command_sha256: str | None = None,
) -> Outcome:
    parts = [command.decide(host, TOOLS[name], choice) for name, choice in choices.items()]
    if host.folder:
        parts += [
            shared_folder.decide(host, choices, command_sha256),
            sharing.for_the_hosts_admin(host, choices),
        ]
    else:
        parts += [sharing.decide(host, choices), Outcome.of(_own_sources(host))]
        parts += (
            [host_command.decide(host, command_sha256), monitoring.decide(host)] if command_sha256 else []
        )
    if has_tool(names, "vscode") and has_tool(choices, "cuda_gdb"):
        debugger = predicted_paths.copy_of(host, TOOLS["cuda_gdb"], choices["cuda_gdb"])
        parts.append(vscode.decide(host, debugger["path"]))
    if has_tool(names, "remote_target"):
        parts.append(remote_target.decide(host))
    if with_launchers:
        parts.append(launchers.decide(host))
    whole = Outcome.merged(*parts)
    if "installs" in whole.plan:
        whole.plan["installs"] = _by_source(whole.plan["installs"])
    return whole


def _own_sources(host: Host) -> FindingsAndSteps:
    """Keep set-up's repositories in place and disabled, so that no upgrade takes a driver from them."""
    for file in host.facts["repositories"]["ours_enabled"]:
        yield curable("source_altered", f"Upgrades can take packages from {file}.", f"disable {file}")
        yield {"sources_off": [file]}
    for file in host.facts["ledger"]["lost_sources"]:
        yield curable("source_altered", f"{file} has been deleted.", f"write {file} again")
        yield {"sources_off": [file]}


def _by_source(installs: list[Install]) -> list[Install]:
    """Join the installs from each source into one transaction, as each one reads all the indexes again."""
    specs: dict[str | None, list[str]] = {}
    for install in installs:
        specs.setdefault(install["source"], []).extend(install["specs"])
    return [{"specs": list(dict.fromkeys(listed)), "source": source} for source, listed in specs.items()]
