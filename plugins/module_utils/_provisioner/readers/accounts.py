"""Look up users and groups through NSS, so that accounts from LDAP or the like are seen as local ones are."""

import grp
import os
import pwd
import time
from typing import Dict, List, Optional, Sequence, Tuple

from ..._common import shells
from ..._common.errors import Failure
from ..._common.files import read_text
from ..types.users import Closure, Group, User
from . import user_directory

MAX_USERS = 50_000


def calling_user(login_hint: Optional[str]) -> str:
    """Name the person behind this run: whoever called sudo, else whoever logged in."""
    own_name = pwd.getpwuid(os.geteuid()).pw_name
    if os.geteuid() != 0:
        return own_name
    return os.environ.get("SUDO_USER") or os.environ.get("DOAS_USER") or login_hint or own_name


def exists(name: str) -> bool:
    return bool(resolve([name])[0])


def resolve(names: Sequence[str], earlier: Sequence[str] = ()) -> Tuple[List[pwd.struct_passwd], List[str]]:
    """Return the accounts that the names stand for, and the unknown names. ``%name`` is a group's members.

    ``earlier`` are those who got access before. They are looked for even if a group does not list them.
    """
    accounts: Dict[str, pwd.struct_passwd] = {}
    unknown = []
    for name in names:
        try:
            found = (
                _members(grp.getgrnam(name[1:]), earlier) if name.startswith("%") else [pwd.getpwnam(name)]
            )
        except KeyError:
            unknown.append(name)
        else:
            accounts.update({account.pw_name: account for account in found})
    check_count(len(accounts), "the list of users")
    return list(accounts.values()), unknown


def _members(group: grp.struct_group, earlier: Sequence[str]) -> List[pwd.struct_passwd]:
    check_count(len(group.gr_mem), f"the group {group.gr_name}")
    # One listing spares a look-up for each member, where the directory allows it.
    listing = pwd.getpwall()
    by_name = {account.pw_name: account for account in reversed(listing)}
    names = [name for name in group.gr_mem if not name.startswith("%")]
    named = [one for name in names for one in ([by_name[name]] if name in by_name else resolve([name])[0])]
    # A group's own list leaves out those whose primary group it is.
    everybody = [*listing, *user_directory.accounts_seen_here(named, earlier)]
    # A directory may hide a group's members, and still tell each account's groups.
    unlisted = [account for account in everybody if not group.gr_mem and account.pw_name in earlier]
    hidden = [user for user in unlisted if group.gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)]
    return named + hidden + [account for account in everybody if account.pw_gid == group.gr_gid]


def check_count(count: int, what: str, limit: int = MAX_USERS, when: str = "") -> None:
    if count > limit:
        raise Failure(f"{what} has {count} accounts, and the limit{when} is {limit}", cause="too_many_users")


def group_names(account: pwd.struct_passwd) -> List[str]:
    return sorted({group_name(gid) for gid in os.getgrouplist(account.pw_name, account.pw_gid)})


def group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)


def describe_users(accounts: Sequence[pwd.struct_passwd]) -> List[User]:
    local = user_directory.names_in(read_text("/etc/passwd"))
    return [
        {
            "name": account.pw_name,
            "uid": account.pw_uid,
            "local": account.pw_name in local,
            "groups": group_names(account),
        }
        for account in accounts
    ]


def closed(accounts: Sequence[pwd.struct_passwd]) -> Dict[str, Closure]:
    """Say which of the accounts cannot log in, and why. Only root can see that a local one has expired."""
    shadow = {line.partition(":")[0]: line.split(":") for line in read_text("/etc/shadow").splitlines()}
    can_log_in = {shell: shells.can_log_in_to(shell) for shell in {account.pw_shell for account in accounts}}
    found: Dict[str, Closure] = {}
    for account in accounts:
        if has_expired(shadow.get(account.pw_name, []), int(time.time() // 86400)):
            found[account.pw_name] = "expired"
        elif not can_log_in[account.pw_shell]:
            found[account.pw_name] = "no_shell"
    return found


def has_expired(shadow_entry: Sequence[str], today: int) -> bool:
    """Whether pam_unix refuses the account: past its last day, or past its password's days of grace."""
    days = [int(field) if field.isdigit() else None for field in [*shadow_entry, *[""] * 8][2:8]]
    changed, _min_age, max_age, _warning, grace, end = days
    if end is not None and today >= end:
        return True
    return bool(changed and max_age is not None and grace is not None and today - changed > max_age + grace)


def empty_groups(
    names: Sequence[str], found: Sequence[pwd.struct_passwd], earlier: Sequence[str]
) -> List[str]:
    """List the ``%group`` names that stand for nobody. ``found`` are the accounts of all the names."""
    gids, users = {account.pw_gid for account in found}, {account.pw_name for account in found}

    def is_empty(name: str) -> bool:
        try:
            group = grp.getgrnam(name[1:])
        except KeyError:
            return False
        return group.gr_gid not in gids and users.isdisjoint(group.gr_mem) and not _members(group, earlier)

    return [name for name in names if name.startswith("%") and is_empty(name)]


def describe_group(name: str) -> Optional[Group]:
    try:
        group = grp.getgrnam(name)
    except KeyError:
        return None
    is_local = name in user_directory.names_in(read_text("/etc/group"))
    return {"gid": group.gr_gid, "local": is_local, "members": list(group.gr_mem)}
