"""Facts and settings in, findings and a plan out. Nothing here touches a host."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from . import access, kernel, loaders, nsys, platforms
from .choice import Choice
from .findings import Finding, Stop
from .host import Host
from .outcome import Outcome


class Decision(NamedTuple):
    findings: list[Finding]
    plan: dict[str, dict[str, Any]]  # by role; a role with nothing to do is left out


def admit(host: Host) -> None:
    """Raises Stop for a host that must be left alone."""
    platforms.refuse_unsupported(host)
    if host.facts["ledger"]["error"]:
        remedy = "Restore the file from a backup, or upgrade this collection. No change is made without it."
        raise Stop(Finding("ledger_unreadable", host.facts["ledger"]["error"], remedy))


def decide(host: Host, concerns: Collection[str], choice: Choice | None) -> Decision:
    outcomes: dict[str, Outcome] = {}
    findings: list[Finding] = []
    if "kernel" in concerns:
        outcomes["kernel"] = kernel.decide(host)
    if "debug_access" in concerns:
        outcomes["debug_access"] = access.decide(host)
    if "loaders" in concerns:
        outcomes["loaders"] = loaders.decide(
            host, host.nsys_copy(choice.path if choice else host.default_nsys)
        )
    if choice:
        outcomes["nsight_systems"] = nsys.decide(host, choice)
        findings += platforms.findings(host) + _tegra_note(host)
    if choice or "debug_access" in concerns:
        findings += access.unknown_users(host)

    plan = {role: outcome.plan for role, outcome in outcomes.items() if outcome.plan}
    if plan and not host.facts["system"]["privileged"]:
        evidence = "The host needs changes, and the play does not run as root."
        raise Stop(Finding("needs_root", evidence, "Run it with become: true."))
    return Decision(
        findings + [finding for outcome in outcomes.values() for finding in outcome.findings], plan
    )


def _tegra_note(host: Host) -> list[Finding]:
    if not host.is_tegra:
        return []
    evidence = "NVIDIA's release notes ask for root to trace CUDA on Tegra, and ncu needs it there."
    return [Finding("tegra_root_for_gpu", evidence, "If a report lacks CUDA events, run nsys with sudo.")]
