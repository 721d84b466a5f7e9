"""Faults of the machine round the tools. Set-up cures none of them, as each is a person's to decide."""

from __future__ import annotations

import re
from collections.abc import Collection

from .....module_utils._common.catalog import ToolName
from .....module_utils._provisioner.name_lists import some_of
from .....module_utils._provisioner.types.users import StaleLogin
from ...._common.findings import Finding
from ...model.catalog import TOOLS
from ..failures import REMEDIES
from ..host import Host
from ..roles import debug_access, gpu_counters

GUI_FOLDER = re.compile(r"(?i)nsight[-_].*/host[-/]linux-|/libnvvp|/nvidia-visual-profiler")


def findings(host: Host, tools: Collection[ToolName]) -> list[Finding]:
    running = [] if host.in_chroot else [*_logins(host), *_dcgm(host, tools), *_package_lock(host)]
    return running + _unfinished(host) + _global_libraries(host) + cuptis_on_path(host) + _not_seen(host)


def _logins(host: Host) -> list[Finding]:
    return [_login(host, stale) for stale in host.facts["processes"]["stale_logins"] if _is_ours(host, stale)]


def _is_ours(host: Host, stale: StaleLogin) -> bool:
    return host.is_tegra or stale["group"] not in debug_access.TEGRA_GROUPS


def _login(host: Host, stale: StaleLogin) -> Finding:
    user, group = stale["user"], stale["group"]
    evidence = f"{user} is in {group}, but has processes from before that: {', '.join(stale['programs'])}."
    remedy = "Log out of every session, and in again."
    if stale["vscode"]:
        remedy += ' In VS Code, also run "Remote-SSH: Kill VS Code Server on Host".'
    opens_the_gpu = host.is_tegra or group == gpu_counters.GROUP
    return Finding("login_needed" if opens_the_gpu else "login_predates_group", evidence, remedy)


def _dcgm(host: Host, tools: Collection[ToolName]) -> list[Finding]:
    programs = " and ".join(host.facts["processes"]["dcgm"])
    if not programs or not any(tool.needs_counters for tool in TOOLS.values() if tool.name in tools):
        return []
    evidence = f"DCGM runs here as {programs}, and only one program at a time can read the counters."
    return [
        Finding(
            "dcgm_running",
            evidence,
            "Run `dcgmi profile --pause` before you profile, and the same with --resume afterwards.",
        )
    ]


def _package_lock(host: Host) -> list[Finding]:
    holder = host.facts["processes"]["package_lock"]
    evidence = f"{holder} holds the package manager's lock."
    return (
        [Finding("package_lock_held", evidence, "Let that process finish. Set-up waits for it.")]
        if holder
        else []
    )


def _unfinished(host: Host) -> list[Finding]:
    packages = host.facts["unfinished_packages"]
    if not packages or host.facts["processes"]["package_lock"]:
        return []
    remedy = "Run set-up, which finishes them." if all(packages.values()) else REMEDIES["dpkg_interrupted"]
    return [Finding("packages_unfinished", f"dpkg has not finished with {', '.join(packages)}.", remedy)]


def _global_libraries(host: Host) -> list[Finding]:
    found = host.facts["library_folders"]
    private = {folder for entry in host.settings.launchers for folder in entry.library_path}
    places = {"the loader's own path": found["system"]}
    places.update({f"{user}'s LD_LIBRARY_PATH": folders for user, folders in found["by_user"].items()})
    remedy = (
        "Remove the folder from /etc/ld.so.conf.d or the start-up files. The tool does not need it there."
    )
    return [
        Finding(
            "bundled_libraries_global", f"{folder} is on {place}, where it can break other programs.", remedy
        )
        for place, folders in places.items()
        for folder in folders
        if GUI_FOLDER.search(folder) or folder.rstrip("/") in private
    ]


def cuptis_on_path(host: Host, was_seen_to_fail: bool = False) -> list[Finding]:
    """Unless a program has failed on it, only one that is older than a wheel's counts."""
    users_by_file: dict[tuple[str, bool], list[str]] = {}
    for user, shells in host.facts["shells"].items():
        for found in (found for found in shells["cuptis"] if found["is_older"] != was_seen_to_fail):
            users_by_file.setdefault((found["path"], found["is_older"]), []).append(user)
    findings = []
    for (path, is_older), users in users_by_file.items():
        folder, _slash, name = path.rpartition("/")
        effect = "is older than their Python wheel's, and" if is_older else "may be older than a wheel's, and"
        evidence = f"For {some_of(users)}, LD_LIBRARY_PATH has {folder}. Its {name} {effect} is loaded first."
        remedy = f"Take {folder} out of LD_LIBRARY_PATH, or unload the module that adds it."
        findings.append(Finding("cupti_shadowed", evidence, remedy, users=tuple(users)))
    return findings


def _not_seen(host: Host) -> list[Finding]:
    if host.facts["system"]["privileged"]:
        return []
    others = [user["name"] for user in host.facts["users"] if user["name"] != host.facts["prover"]["name"]]
    unseen = ["sudo's PATH", "the firewall", "sshd's configuration", "files that only root can read"]
    unseen += [f"the environments and homes of {some_of(others)}"] if others else []
    evidence = f"Without root, this run could not see {', '.join(unseen[:-1])} or {unseen[-1]}."
    return [
        Finding(
            "not_seen",
            evidence,
            "To see those, log in as an account that may use sudo; -K asks for its password.",
        )
    ]
