"""Report what can get in a profiler's way and is for a person to fix: logins that predate a group, DCGM, a
busy or interrupted package manager, and libraries on a search path where they hide others.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from .....module_utils._common.catalog import ToolName
from .....module_utils._provisioner.name_lists import short_list
from ...._common.findings import Finding
from ...model.catalog import TOOLS
from ..failures import REMEDIES
from ..host import Host
from ..roles import debug_access, gpu_counters, job_access

GUI_FOLDER = re.compile(r"(?i)nsight[-_].*/host[-/]linux-|/libnvvp|/nvidia-visual-profiler")
UNLIST_FOLDER = (
    "Remove the folder from /etc/ld.so.conf.d or the start-up files. The tool does not need it there."
)


def findings(host: Host, tools: Collection[ToolName]) -> list[Finding]:
    running = [] if host.in_chroot else [*_stale_logins(host), *_dcgm(host, tools)]
    return [*running, *_packages(host), *_global_libraries(host), *cuptis_on_path(host), *_not_seen(host)]


def _stale_logins(host: Host) -> Iterator[Finding]:
    for stale in host.facts["processes"]["stale_logins"]:
        user, group, programs = stale["user"], stale["group"], ", ".join(stale["programs"])
        if host.is_tegra or group not in debug_access.TEGRA_GROUPS:
            evidence = f"{user} is in {group}, but has processes from before that: {programs}."
            remedy = "Log out of every session, and in again."
            if stale["vscode"]:
                remedy += ' In VS Code, also run "Remote-SSH: Kill VS Code Server on Host".'
            opens_the_gpu = host.is_tegra or group == gpu_counters.GROUP
            yield Finding("login_needed" if opens_the_gpu else "login_predates_group", evidence, remedy)


def _dcgm(host: Host, tools: Collection[ToolName]) -> Iterator[Finding]:
    programs = " and ".join(host.facts["processes"]["dcgm"])
    if (
        programs
        and not job_access.is_by_job(host)
        and any(tool.needs_counters for tool in TOOLS.values() if tool.name in tools)
    ):
        evidence = f"DCGM runs here as {programs}, and only one program at a time can read the counters."
        remedy = "Run `dcgmi profile --pause` before you profile, and the same with --resume afterwards."
        yield Finding("dcgm_running", evidence, remedy)


def _packages(host: Host) -> Iterator[Finding]:
    holder, unfinished = host.facts["processes"]["package_lock"], host.facts["unfinished_packages"]
    if holder and not host.in_chroot:
        evidence = f"{holder} holds the package manager's lock."
        yield Finding("package_lock_held", evidence, "Let that process finish. Set-up waits for it.")
    if unfinished and not holder:
        are_ours = all(unfinished.values())
        remedy = "Run set-up, which finishes them." if are_ours else REMEDIES["dpkg_interrupted"]
        yield Finding("packages_unfinished", f"dpkg has not finished with {', '.join(unfinished)}.", remedy)


def _global_libraries(host: Host) -> Iterator[Finding]:
    found = host.facts["library_folders"]
    private = {folder for entry in host.settings.launchers for folder in entry.library_path}
    places = {"the loader's own path": found["system"]}
    places.update({f"{user}'s LD_LIBRARY_PATH": folders for user, folders in found["by_user"].items()})
    for place, folders in places.items():
        for folder in folders:
            if GUI_FOLDER.search(folder) or folder.rstrip("/") in private:
                evidence = f"{folder} is on {place}, where it can break other programs."
                yield Finding("bundled_libraries_global", evidence, UNLIST_FOLDER)


def cuptis_on_path(host: Host, *, was_seen_to_fail: bool = False) -> list[Finding]:
    """Report each CUPTI on LD_LIBRARY_PATH that hides a wheel's newer one; after a failure, the others."""
    users_by_file: dict[str, list[str]] = {}
    for user, shells in host.facts["shells"].items():
        for found in (found for found in shells["cuptis"] if found["is_older"] != was_seen_to_fail):
            users_by_file.setdefault(found["path"], []).extend(host.with_alike([user]))
    age = "may be older than a wheel's" if was_seen_to_fail else "is older than their Python wheel's"
    findings = []
    for path, users in users_by_file.items():
        folder, _slash, name = path.rpartition("/")
        has = f"For {short_list(users)}, LD_LIBRARY_PATH has {folder}."
        evidence = f"{has} Its {name} {age}, and is loaded first."
        remedy = f"Take {folder} out of LD_LIBRARY_PATH, or unload the module that adds it."
        findings.append(Finding("cupti_shadowed", evidence, remedy, users=tuple(users)))
    return findings


def _not_seen(host: Host) -> Iterator[Finding]:
    if host.facts["system"]["privileged"]:
        return
    others = [name for name in host.user_names if name != host.facts["prover"]["name"]]
    unseen = ["sudo's PATH", "the firewall", "sshd's configuration", "files that only root can read"]
    unseen += [f"the environments and homes of {short_list(others)}"] if others else []
    evidence = f"Without root, this run could not see {', '.join(unseen[:-1])} or {unseen[-1]}."
    remedy = "To see those, log in as an account that may use sudo; -K asks for its password."
    yield Finding("not_seen", evidence, remedy)
