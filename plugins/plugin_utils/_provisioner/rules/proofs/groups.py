"""Group the users who would run the same copy of a tool in the same environment, so that one test run of the
tool (a proof) stands for the whole group. The prover is the user as whom the tools are tested first.
"""

from __future__ import annotations

from typing import NamedTuple

from .....module_utils._common.shells import ShellKind
from ...model.catalog import TOOLS
from ..host import Host

# The shell that a user types into, the one that their batch jobs get, and what the site alone gives them.
PROVED_SHELLS: tuple[ShellKind, ...] = ("terminal", "present", "login", "site")


class Group(NamedTuple):
    users: tuple[str, ...]  # the first makes the proof
    shell: ShellKind | None = None  # of that user
    fingerprint: str | None = None  # of that shell's environment
    path: str | None = None  # the copy that the tool's command leads to
    in_batch_only: bool = False  # each of the users gets something else in a terminal


def of_the_prover(host: Host) -> Group:
    return Group((host.facts["prover"]["name"],))


def for_tool(host: Host, name: str) -> list[Group]:
    """Return the groups: first the prover's, and then the larger ones."""
    facts, prover = host.facts, host.facts["prover"]["name"]
    fingerprints = {user: found["likeness"] for user, found in facts["shells"].items()}  # by kind of shell
    if name == "remote_target" and "login" in fingerprints.get(prover, ()):
        return [Group((prover,), "login")]
    if name not in TOOLS:
        return [of_the_prover(host)]
    present = host.tool(TOOLS[name])
    if prover not in fingerprints:  # no shell could be started as that user, so the proof itself must tell
        return [Group((prover,), path=present.for_user)]
    unfit = {*facts["closed_accounts"], *(user["name"] for user in facts["users"] if not user["uid"])}
    users = [user for user, kinds in fingerprints.items() if user not in unfit or "present" in kinds]
    found: dict[tuple[str, str | None], Group] = {}
    for shell in PROVED_SHELLS:
        for user in sorted(users, key=lambda user: user != prover):
            if shell in fingerprints[user]:
                on_path = present.by_user.get(user, {}).get(shell)
                key = fingerprints[user][shell], on_path["real_path"] if on_path else None
                is_second = shell == "login" and "terminal" in fingerprints[user]
                group = found.setdefault(key, Group((), shell, *key, in_batch_only=is_second))
                # A group that passes must not include a user whose terminal fails.
                if group.in_batch_only or not is_second:
                    found[key] = group._replace(users=(*group.users, *host.with_alike([user])))
    groups = list(found.values())
    return groups[:1] + sorted(groups[1:], key=lambda group: (group.in_batch_only, -len(group.users)))
