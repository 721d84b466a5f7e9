"""Report problems with the accounts in profiling_users: unknown names, a directory (such as LDAP) that does
not answer, expired accounts, unusable homes, and users whose shell could not be checked.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from .....module_utils._provisioner.name_lists import short_list
from .....module_utils._provisioner.types.users import Closure, HomeState
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, Stop
from ...settings.values import Doubtful
from ..host import Host

HOME_PROBLEMS: dict[HomeState, tuple[str, str]] = {
    "absent": ("does not exist", "Create or mount it. One that is made at the first login needs nothing."),
    "closed": ("cannot be written by its user", "Correct its owner or mode."),
    "hung": ("does not answer", "Repair the file server or the mount."),
    "closed_to_root": (
        "is closed to root, so a profiler under sudo cannot write its report there",
        "Under sudo, write reports to /tmp. Set-up itself works as each user, and needs nothing.",
    ),
}
CLOSURES: dict[Closure, tuple[str, str]] = {
    "expired": ("the account or its password has expired", "Renew it with chage."),
    "no_shell": ("the account's shell is absent or allows no login", "Give it a shell with chsh."),
}
SITE_REMEDY = "Correct /etc/profile, the files in /etc/profile.d, or profiling_shell_setup."
PERSONAL_REMEDY = "Ask them to run `gpulab-profiling doctor` in their own terminal."


def findings(host: Host) -> list[Finding]:
    return [*_names(host), *_closed(host), *_homes(host)]


def _names(host: Host) -> Iterator[Finding]:
    for name in host.facts["unknown_users"]:
        evidence = f"There is no {'group' if name.startswith('%') else 'account'} {name!r}."
        remedy = (
            "Correct profiling_users, where commas separate names and a group is written as %group. "
            "If the name is right, create it and run set-up again, since set-up creates no account."
        )
        yield Finding("user_unknown", evidence, remedy)
    if host.facts["directory_answers"] is False:
        evidence = (
            "This host's directory is out of reach, or gave no account or group. "
            "No group is created, and no access taken."
        )
        remedy = "Repair the directory or its client, such as SSSD. If both work, correct profiling_users."
        yield Finding("directory_unreachable", evidence, remedy)
    elif groups := host.facts["incomplete_groups"]:
        evidence = (
            f"The list of members of {short_list(groups)} may be short, as this host's directory does not "
            "list all of its accounts or members. Whoever was missed is neither set up nor checked."
        )
        remedy = (
            "Compare user_count in report.json with the group, and name the others in profiling_users. Or "
            "have the directory list them: for SSSD, with enumerate = true and without ignore_group_members."
        )
        yield Finding("group_incomplete", evidence, remedy)


def _closed(host: Host) -> Iterator[Finding]:
    for closure, (words, cure) in CLOSURES.items():
        closed = [user for user, why in host.facts["closed_accounts"].items() if why == closure]
        if users := tuple(host.with_alike(closed)):
            remedy = f"{cure} Or take the account out of profiling_users."
            evidence = f"{short_list(users)} cannot log in, as {words}."
            yield Finding("account_closed", evidence, remedy, users=users)
    for name in host.facts["empty_groups"]:
        remedy = "Add its members, or take the group out of profiling_users."
        yield Finding("group_empty", f"The group {name[1:]!r} has no members on this host.", remedy)


def _homes(host: Host) -> Iterator[Finding]:
    unusable = host.facts["home_trouble"].items()
    for state, (words, remedy) in HOME_PROBLEMS.items():
        paths = {user: home["path"] for user, home in unusable if home["state"] == state}
        homes = [f"{user} ({paths[user]})" if user in paths else user for user in host.with_alike(paths)]
        if homes:
            finding_id: FindingId = "home_closed_to_root" if state == "closed_to_root" else "home_unusable"
            yield Finding(finding_id, f"The home of {short_list(homes)} {words}.", remedy)


def unchecked(host: Host, tools: Collection[str]) -> list[Finding]:
    """Report the listed users whose shell did not answer or could not be started, grouped by reason."""
    facts = host.facts
    if not tools or not facts["shells"] or host.in_chroot or host.settings.prove == "never":
        return []
    users_by_reason: dict[tuple[str, str], list[str]] = {}
    for name in (user["name"] for user in facts["users"] if user["uid"]):
        if name in facts["shells"]:
            error, is_sites = facts["shells"][name]["error"], facts["shells"][name].get("is_sites_error")
            reason = error and (error, SITE_REMEDY if is_sites else PERSONAL_REMEDY)
        elif facts["system"]["privileged"]:
            reason = "their home does not answer", "Repair the file server or the mount."
        else:
            reason = "only root can act as another user", "Log in as an account that may use sudo."
        if reason and name not in facts["closed_accounts"]:
            users_by_reason.setdefault(reason, []).extend(host.with_alike([name]))
    return [not_checked(users, why, remedy) for (why, remedy), users in users_by_reason.items()]


def not_checked(users: Sequence[str], why: str, remedy: str) -> Finding:
    evidence = f"The environment of {short_list(users)} was not checked: {why}"
    return Finding("user_not_checked", evidence, remedy, users=tuple(users))


def refuse_misread_names(host: Host) -> None:
    """Raise Stop if a name in profiling_users could be read in two ways, and the host does not know it."""
    for name in host.settings.users if host.facts["directory_answers"] is not False else ():
        if isinstance(name, Doubtful) and name in host.facts["unknown_users"]:
            evidence = f"profiling_users: this host has no {name!r}, and {name.doubt}."
            raise Stop(Finding("bad_setting", evidence, "Write the setting as a YAML list, one name a line."))
