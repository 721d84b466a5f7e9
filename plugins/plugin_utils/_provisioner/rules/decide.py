"""Facts and settings in, findings and a plan out. Nothing here touches a host."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ....module_utils._common.catalog import ToolName
from ....module_utils._provisioner.types.packages import Holder
from ....module_utils._provisioner.types.tools import Copy
from ..._common.findings import Finding, Stop
from ..model.catalog import TOOLS
from ..model.choice import Choice
from ..model.plan import Outcome, Plan, Role, has_role
from ..model.tool import has_tool
from ..settings.schema import Settings
from . import failures
from .diagnosis import accounts, machine, repositories
from .host import Host
from .platforms import systems
from .roles import debug_access, gpu_counters, kernel, loaders
from .roles.tools import host_command, monitoring
from .roles.tools import plan as tools


class Decision(NamedTuple):
    findings: list[Finding]
    plan: Plan


def wanted_tools(settings: Settings, concerns: Collection[Role]) -> list[ToolName]:
    if not has_role(concerns, "tools"):
        return ["nsys"] if has_role(concerns, "nsight_systems") else []
    # The extension is a front end to the debugger.
    implied: list[ToolName] = ["cuda_gdb"] if has_tool(settings.tools, "vscode") else []
    return list(dict.fromkeys([*settings.tools, *implied]))


def admit(host: Host) -> None:
    """Raises Stop for a host that must be left alone."""
    systems.refuse_unsupported(host)
    if host.facts["ledger"]["error"]:
        raise Stop(failures.finding("ledger_unreadable", host.facts["ledger"]["error"]))
    accounts.refuse_misread_names(host)


def decide(
    host: Host,
    concerns: Collection[Role],
    choices: Mapping[str, Choice],
    libraries: Mapping[str, Holder] | None = None,
    command_sha256: str | None = None,
) -> Decision:
    """Without ``command_sha256``, the command gpulab-profiling is left out."""
    outcomes: dict[Role, Outcome] = {}
    findings: list[Finding] = []
    names = wanted_tools(host.settings, concerns)
    if has_role(concerns, "kernel"):
        outcomes["kernel"] = kernel.decide(host)
    if has_role(concerns, "debug_access", "gpu_counters"):
        outcomes["debug_access"] = debug_access.decide(host, concerns)
    if has_role(concerns, "loaders"):
        outcomes["loaders"] = loaders.decide(host, _copies_in_use(host, choices), libraries)
    if names or has_role(concerns, "tools"):
        outcomes["tools"] = tools.decide(host, names, choices, with_launchers=has_role(concerns, "tools"))
    if command_sha256 and has_role(concerns, "tools"):
        outcomes["tools"] = Outcome.merged(
            outcomes["tools"], host_command.decide(host, command_sha256), monitoring.decide(host)
        )
    if has_role(concerns, "gpu_counters"):
        outcomes["gpu_counters"] = gpu_counters.decide(host)
    if names or has_role(concerns, "tools"):
        findings += systems.findings(host) + _tegra_note(host)
        findings += (
            machine.findings(host, names) + accounts.unchecked(host, names) + repositories.findings(host)
        )
    if names or has_role(concerns, "debug_access", "gpu_counters"):
        findings += accounts.findings(host)

    plan: Plan = {role: outcome.plan for role, outcome in outcomes.items() if outcome.plan}
    return Decision(
        findings + [finding for outcome in outcomes.values() for finding in outcome.findings], plan
    )


def _copies_in_use(host: Host, choices: Mapping[str, Choice]) -> dict[str, Copy]:
    """The loaders role, used alone, serves the copies that are on PATH."""
    copies = {}
    for name in host.facts["tools"]:
        present = host.tool(TOOLS[name])
        copies[name] = present.copy(choices[name].path if name in choices else present.default)
    return {name: copy for name, copy in copies.items() if copy}


def _tegra_note(host: Host) -> list[Finding]:
    if not host.is_tegra:
        return []
    evidence = "NVIDIA's release notes ask for root to trace CUDA on Tegra, and ncu needs it there."
    return [Finding("tegra_root_for_gpu", evidence, "If a report lacks CUDA events, run nsys with sudo.")]
