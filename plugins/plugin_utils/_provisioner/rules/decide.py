"""Run the rules of each Ansible role over a host's facts and settings. The result is a list of findings (the
problems found) and a plan (the steps that fix them). Nothing here touches a host.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ....module_utils._common.catalog import ToolName
from ....module_utils._provisioner.types.packages import LibraryPackage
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
from .roles import debug_access, gpu_counters, job_access, kernel, loaders
from .roles.tools import plan as tools


class Decision(NamedTuple):
    findings: list[Finding]
    plan: Plan


def wanted_tools(settings: Settings, roles: Collection[Role]) -> list[ToolName]:
    if not has_role(roles, "tools"):
        return ["nsys"] if has_role(roles, "nsight_systems") else []
    # The extension is a front end to the debugger.
    implied: list[ToolName] = ["cuda_gdb"] if has_tool(settings.tools, "vscode") else []
    return list(dict.fromkeys([*settings.tools, *implied]))


def admit(host: Host) -> None:
    """Raise Stop for a host that must be left alone."""
    systems.refuse_unsupported(host)
    if host.facts["ledger"]["error"]:
        raise Stop(failures.finding("ledger_unreadable", host.facts["ledger"]["error"]))
    accounts.refuse_misread_names(host)


def decide(
    host: Host,
    roles: Collection[Role],
    choices: Mapping[str, Choice],
    libraries: Mapping[str, LibraryPackage] | None = None,
    command_sha256: str | None = None,
) -> Decision:
    """Judge the host for these roles. Without ``command_sha256``, gpulab-profiling is left out."""
    outcomes: dict[Role, Outcome] = {}
    findings: list[Finding] = []
    names, all_tools = wanted_tools(host.settings, roles), has_role(roles, "tools")
    if has_role(roles, "kernel"):
        is_by_job = host.settings.access == "job" or job_access.is_by_job(host)
        outcomes["kernel"] = (job_access if is_by_job else kernel).decide(host)
    if has_role(roles, "debug_access", "gpu_counters"):
        outcomes["debug_access"] = debug_access.decide(host, roles)
    if has_role(roles, "loaders"):
        outcomes["loaders"] = loaders.decide(host, _copies_in_use(host, choices), libraries)
    if names or all_tools:
        sha256 = command_sha256 if all_tools else None
        outcomes["tools"] = tools.decide(
            host, names, choices, with_launchers=all_tools, command_sha256=sha256
        )
        findings += systems.findings(host) + ([_tegra_note()] if host.is_tegra else [])
        findings += machine.findings(host, names) + accounts.unchecked(host, names)
        findings += repositories.findings(host)
    if has_role(roles, "gpu_counters"):
        outcomes["gpu_counters"] = gpu_counters.decide(host)
    if names or has_role(roles, "debug_access", "gpu_counters"):
        findings += accounts.findings(host)
    findings += [finding for outcome in outcomes.values() for finding in outcome.findings]
    return Decision(findings, {role: outcome.plan for role, outcome in outcomes.items() if outcome.plan})


def _copies_in_use(host: Host, choices: Mapping[str, Choice]) -> dict[str, Copy]:
    """Return each tool's chosen copy or, when the loaders role runs alone, the one on PATH."""
    copies = {}
    for name in host.facts["tools"]:
        present = host.tool(TOOLS[name])
        copies[name] = present.copy(choices[name].path if name in choices else present.default)
    return {name: copy for name, copy in copies.items() if copy}


def _tegra_note() -> Finding:
    evidence = "NVIDIA's release notes ask for root to trace CUDA on Tegra, and ncu needs it there."
    return Finding("tegra_root_for_gpu", evidence, "If a report lacks CUDA events, run nsys with sudo.")
