"""Learn what NSS does not say of a directory such as LDAP: whether it answers, and who may be in a group."""

import contextlib
import ctypes
import functools
import grp
import os
import pwd
import re
from typing import Any, Dict, List, Optional, Sequence, Set

from ..._common import as_user, commands
from ..._common.files import ROOT, read_text
from ..types.users import Group, User
from . import sssd

# RHEL lists sss on every host, so a service counts only with its configuration.
CONFIGURATIONS = {"sss": "/etc/sssd/sssd.conf", "ldap": "/etc/nslcd.conf", "winbind": "/etc/samba/smb.conf"}
NSS_FAILURES = (-2, -1)  # "try again" and "unavailable", from nss.h
MAX_NAMES = 5000
LOOKUP_SECONDS = 60


def services() -> List[str]:
    listed = " ".join(re.findall(r"^\s*(?:passwd|group):([^#\n]*)", read_text("/etc/nsswitch.conf"), re.M))
    return [name for name, file in CONFIGURATIONS.items() if name in listed.split() and os.path.exists(file)]


def answers(
    users: Sequence[User], groups: Dict[str, Optional[Group]], unknown: Sequence[str]
) -> Optional[bool]:
    """Whether the directory answers, or None without one. To NSS, an outage looks like an unknown name."""
    used = services()
    if not used:
        return None
    if ("sss" in used and not sssd.answers()) or ("ldap" in used and not _nslcd_answers()):
        return False
    return not unknown or any(not found["local"] for found in (*users, *groups.values()) if found)


def _nslcd_answers() -> bool:
    """Ask nslcd's NSS module directly. Unlike the C library, it tells an outage from an unknown name."""
    try:
        look_up = ctypes.CDLL("libnss_ldap.so.2")._nss_ldap_getgrnam_r
    except (OSError, AttributeError):
        return True
    group, strings, error = ctypes.create_string_buffer(64), ctypes.create_string_buffer(4096), ctypes.c_int()
    status = look_up(
        b"gpulab-no-such-group", group, strings, ctypes.c_size_t(len(strings)), ctypes.byref(error)
    )
    return status not in NSS_FAILURES


def incomplete_groups(names: Sequence[str], found: Sequence[pwd.struct_passwd]) -> List[str]:
    """List the ``%group`` names that may have more members than the accounts that were ``found``.

    A group lists nobody whose primary group it is. Only a list of all accounts shows those.
    """
    groups = {}
    for name in (name for name in names if name.startswith("%")):
        with contextlib.suppress(KeyError):
            groups[name] = grp.getgrnam(name[1:])
    if not groups:
        return []
    used, listed = services(), {account.pw_name for account in pwd.getpwall()}
    # Such an account also shows it for other kinds of directory, and for one domain among several.
    unlisted = [account for account in found if account.pw_name not in listed]
    lists_all = not unlisted and all(map(_lists_accounts, used))
    # winbind names no members unless "winbind expand groups" is raised.
    hides_members = "winbind" in used or ("sss" in used and sssd.hides_members(ROOT))
    local = names_in(read_text("/etc/group"))

    def is_incomplete(group: grp.struct_group) -> bool:
        if group.gr_name in local:
            return any(account.pw_gid == group.gr_gid for account in unlisted)
        return not lists_all or (hides_members and not group.gr_mem)

    return [name for name, group in groups.items() if is_incomplete(group)]


def _lists_accounts(service: str) -> bool:
    """Whether it enumerates. SSSD may list the local accounts, and no others."""
    listing = commands.run(["getent", f"--service={service}", "passwd"], LOOKUP_SECONDS).stdout
    return bool(names_in(listing) - names_in(read_text("/etc/passwd")))


def names_in(database: str) -> Set[str]:
    return {line.partition(":")[0] for line in database.splitlines()}


def accounts_seen_here(known: Sequence[pwd.struct_passwd], earlier: Sequence[str]) -> List[pwd.struct_passwd]:
    """Find accounts that had access, a login or a home here, as a directory may refuse to list any."""
    if not services():
        return []
    folders = {"/home", *(os.path.dirname(account.pw_dir) for account in known)}
    job = (as_user.unprivileged_account(), functools.partial(_look_up, earlier, sorted(folders)))
    (answer,) = as_user.run_jobs([job], LOOKUP_SECONDS)  # the homes' server may hang
    return [pwd.struct_passwd(fields) for fields in answer.get("accounts", [])]


def _look_up(earlier: Sequence[str], folders: Sequence[str]) -> Dict[str, Any]:
    logins = commands.run(["last", "-w", "-n", str(MAX_NAMES)]).stdout
    names = [*earlier, *re.findall(r"^\S+", logins, re.MULTILINE)]
    for folder in folders:
        with contextlib.suppress(OSError):
            names += sorted(os.listdir(folder))
    accounts = []
    for name in list(dict.fromkeys(names))[:MAX_NAMES]:
        with contextlib.suppress(KeyError):
            accounts.append(list(pwd.getpwnam(name)))
    return {"accounts": accounts}
