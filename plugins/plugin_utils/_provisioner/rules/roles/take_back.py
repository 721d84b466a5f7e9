"""Select the changes to undo from the ledger, the host's list of all that set-up has changed: those made for
users and tools that the settings no longer list (profiling_take_back), and old releases (profiling_prune).
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import cast

from .....module_utils._common.catalog import ToolName
from .....module_utils._provisioner.name_lists import short_list
from .....module_utils._provisioner.readers import health_timer, homes, host_command, libraries, slurm_jobs
from .....module_utils._provisioner.readers.tools import COMMAND_FOLDERS
from .....module_utils._provisioner.types.facts import LedgerEntry
from .....module_utils._provisioner.types.tools import Copy, OnPath
from ...._common.findings import Finding
from ...model.catalog import TOOLS
from ...model.choice import Choice
from ...model.plan import Outcome
from ...model.tool import has_tool
from ..host import Host
from . import kernel
from .tools.remote_target import NC_PACKAGES

WHEN_KNOWN = "Run set-up again when every name is known. For a deleted account, use gpasswd --delete."


def decide(host: Host, wanted: Collection[ToolName]) -> Outcome:
    ledger = host.facts["ledger"]["list"]
    dropped = [entry for entry in ledger if _is_of_dropped_tool(host, wanted, entry)]
    if any(entry["kind"] == "package" for entry in dropped):
        dropped += [entry for entry in ledger if entry["dependency"] and not _serves(host, wanted, entry)]
    users, findings = _dropped_users(host)
    dropped += [entry for entry in ledger if _user_of(entry) in users]
    return Outcome(findings, {"entries": list(dict.fromkeys(f"{e['kind']} {e['name']}" for e in dropped))})


def replaced_releases(host: Host, choices: Mapping[str, Choice]) -> list[str]:
    """Name the installed packages and archives whose copies are neither chosen nor on anybody's PATH."""
    in_use: list[Copy] = []
    spare: list[Copy] = []
    for name, choice in choices.items():
        present = host.tool(TOOLS[name])
        typed = [cast(OnPath, found) for lookup in present.by_user.values() for found in lookup.values()]
        used = {choice.path, present.default, *(f["real_path"] for f in typed if isinstance(f, dict))}
        is_settled = choice.path and choice.path == present.default
        for copy in present.copies:
            (spare if is_settled and copy["path"] not in used else in_use).append(copy)

    ledger = host.facts["ledger"]["list"]
    return [f"{e['kind']} {e['name']}" for e in ledger if _holds(e, spare) and not _holds(e, in_use)]


def _holds(entry: LedgerEntry, copies: list[Copy]) -> bool:
    if entry["kind"] == "tree":
        return any(copy["path"].startswith(f"{entry['name']}/") for copy in copies)
    return entry["kind"] == "package" and any(copy["package"] == entry["name"] for copy in copies)


def _user_of(entry: LedgerEntry) -> str | None:
    return entry["name"].partition(":")[2] if entry["kind"] == "member" else entry["user"]


def _dropped_users(host: Host) -> tuple[set[str], list[Finding]]:
    """Return the users who lose access, and a finding for those whom only an LDAP outage may have dropped."""
    listed = set(host.user_names)
    unlisted = {user for user in map(_user_of, host.facts["ledger"]["list"]) if user and user not in listed}
    spared, remedy = unlisted, WHEN_KNOWN
    if not host.settings.users:
        why = "profiling_users is not set, and its default is only whoever runs set-up"
        remedy = "List everybody who keeps access in profiling_users."
    elif host.facts["unknown_users"]:
        why = f"{host.facts['unknown_users'][0]} in profiling_users is unknown here, and may stand for them"
    elif host.facts["directory_answers"] is False:
        why = "the directory does not answer"
    elif empty := _empty_groups(host):
        why = f"{empty[0]} in profiling_users has no members here, which may be a fault"
        remedy = f"Restore the group's members or, if it is meant to be empty, take {empty[0]} off the list."
    elif host.facts["directory_answers"]:
        why = "the directory does not know them now, which may be an outage"
        spared = unlisted & set(host.facts["ledger"]["unknown_users"])
    else:
        return unlisted, []
    if not spared:
        return unlisted, []
    evidence = f"Nothing was taken back from {short_list(sorted(spared))}: {why}."
    return unlisted - spared, [Finding("take_back_put_off", evidence, remedy)]


def _empty_groups(host: Host) -> list[str]:
    def plain(name: str) -> str:
        """Strip the domain, as a directory may answer to Students as LAB\\students or students@lab."""
        return name.casefold().rpartition("\\")[2].partition("@")[0]

    peopled = {plain(group) for user in host.facts["users"] for group in user["groups"]}
    return [name for name in host.settings.users if name.startswith("%") and plain(name[1:]) not in peopled]


def _is_of_dropped_tool(host: Host, wanted: Collection[ToolName], entry: LedgerEntry) -> bool:
    kind, name, settings = entry["kind"], entry["name"], host.settings
    if kind == "package" and name in NC_PACKAGES.values() and not entry["dependency"]:
        return not has_tool(wanted, "remote_target")
    if kind in ("package", "tree"):
        is_a_tool = kind == "tree" or any(tool.match(name) for tool in TOOLS.values())
        return is_a_tool and not entry["dependency"] and not _serves(host, wanted, entry)
    if name in (kernel.PTRACE.name, kernel.PTRACE.file):
        return not settings.debug_attach or settings.access == "job"
    if name in (kernel.PARANOID.name, kernel.PARANOID.file):
        return settings.access == "job"
    if name in slurm_jobs.SCRIPTS:
        return settings.access != "job"
    if name in (host_command.PATH, str(host_command.SETTINGS.path)):
        return not settings.host_command
    if kind == "timer" or name in (health_timer.SERVICE, health_timer.TIMER, health_timer.ENABLED):
        return not settings.monitoring or not settings.host_command
    if kind == "port":
        return not has_tool(wanted, "remote_target") or not settings.open_gui_port
    if kind in ("user_file", "extension"):
        return ("nsys" if name.endswith(homes.NSYS_CONFIGURATION) else "vscode") not in wanted
    if name.startswith((os.path.dirname(libraries.CUPTI_LINKS), libraries.CUPTI_CONFIGURATION)):
        return not has_tool(wanted, "cupti")
    if kind == "file" and "/nsight-systems/" in name:  # the link to the importer
        return not has_tool(wanted, "nsys", "nsys_ui")
    commands = [command for tool in TOOLS.values() if tool.name in wanted for command in tool.commands]
    if kind == "file" and os.path.dirname(name) in COMMAND_FOLDERS:
        return os.path.basename(name) not in (*commands, *(launcher.name for launcher in settings.launchers))
    return kind in ("alternative", "alternative_choice") and name.partition(":")[0] not in commands


def _serves(host: Host, wanted: Collection[ToolName], entry: LedgerEntry) -> bool:
    """Whether a package or an unpacked archive holds a tool that is still wanted."""
    name, tools = entry["name"], [tool for tool in TOOLS.values() if tool.name in wanted]
    copies = [copy for tool in tools for copy in host.tool(tool).copies]
    if entry["kind"] == "tree":
        products = [tool.layout.product.name for tool in tools if tool.layout.product]
        return os.path.basename(os.path.dirname(name)) in products or _holds(entry, copies)
    return any(tool.match(name) for tool in tools) or _holds(entry, copies)
