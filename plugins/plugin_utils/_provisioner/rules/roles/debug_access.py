"""The groups that users need, and on Tegra the device nodes behind them."""

from __future__ import annotations

from collections.abc import Collection

from .....module_utils._provisioner.name_lists import some_of
from .....module_utils._provisioner.readers import tegra
from .....module_utils._provisioner.types.users import Group
from ...._common.findings import Finding, curable
from ...model.plan import Membership, Outcome, Role, Steps, has_role
from ..host import Host
from . import gpu_counters

GROUP = "debug"
# Joined where the system has them: they open the GPU itself, and render exists from JetPack 6.
TEGRA_GROUPS = ("video", "render")


def decide(host: Host, concerns: Collection[Role]) -> Outcome:
    findings: list[Finding] = []
    groups: list[Membership] = []
    described = host.facts["groups"]
    debugging = has_role(concerns, "debug_access")
    names = (
        [GROUP, *(name for name in TEGRA_GROUPS if host.is_tegra and described[name])] if debugging else []
    )
    names += (
        [gpu_counters.GROUP]
        if has_role(concerns, "gpu_counters") and gpu_counters.grants_to_users(host)
        else []
    )
    if host.facts["directory_answers"] is False:
        # It may have such a group, and a local twin would hide that one's members for good.
        names = [name for name in names if described[name]]
    for name in names:
        outside = [
            user["name"] for user in host.facts["users"] if user["uid"] != 0 and name not in user["groups"]
        ]
        found = _membership(name, described[name], outside)
        findings += found
        if any(finding.change for finding in found):
            groups.append({"name": name, "members": outside})
    findings += _not_listed(host) if debugging else []
    nodes = _debug_nodes(host) if host.is_tegra and GROUP in names else []
    plan: Steps = {
        "groups": groups,
        "debug_nodes": {"group": GROUP, "live": not host.in_chroot} if nodes else None,
    }
    return Outcome(findings + nodes, plan if groups or nodes else {})


def _membership(name: str, group: Group | None, outside: list[str]) -> list[Finding]:
    users = ", ".join(outside)
    evidence = f"The group {name} lacks {users}."
    if group and not group["local"]:
        remedy = "Add them in the directory: a local twin of the group would hide its members."
        return [Finding("group_in_directory", evidence, remedy)] if outside else []
    found = (
        [] if group else [curable("group_missing", f"There is no group {name}.", f"create the group {name}")]
    )
    if outside:
        found.append(curable("group_missing", evidence, f"add {users} to {name}, from their next login"))
    return found


def _not_listed(host: Host) -> list[Finding]:
    group, listed = host.facts["groups"][GROUP], {user["name"] for user in host.facts["users"]}
    others = sorted(set(group["members"]) - listed) if group and group["local"] else []
    if not others or not host.settings.users or host.facts["unknown_users"]:
        return []
    evidence = f"The group {GROUP} also has {some_of(others)}, whom profiling_users does not list."
    remedy = (
        "If profiling_users lists all who should have access, run set-up with profiling_take_back. "
        "That takes out those whom set-up added. For the rest, use gpasswd --delete."
    )
    return [Finding("member_not_listed", evidence, remedy)]


def _debug_nodes(host: Host) -> list[Finding]:
    found = []
    nodes = [] if host.in_chroot else host.facts["tegra"]["debug_nodes"]
    closed = ", ".join(node["path"] for node in nodes if not tegra.is_open_to(node, GROUP))
    if closed:
        found.append(
            curable("debug_nodes_closed", f"{GROUP} cannot open {closed}.", f"open {closed} to {GROUP}")
        )
    if host.facts["tegra"]["udev_rules"] != tegra.udev_rules(GROUP):
        evidence = "No udev rule of set-up's opens the GPU's debug nodes at boot."
        found.append(curable("debug_nodes_closed", evidence, f"write {tegra.RULES_FILE}"))
    return found
