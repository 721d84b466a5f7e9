"""Users who would run the same copy of a tool in the same environment. One proof speaks for all of them."""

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
    likeness: str | None = None
    path: str | None = None  # the copy that the tool's command leads to
    in_batch_only: bool = False  # each of the users gets something else in a terminal


def of_the_prover(host: Host) -> Group:
    return Group((host.facts["prover"]["name"],))


def for_tool(host: Host, name: str) -> list[Group]:
    """The prover's first, and then the larger ones."""
    facts, prover = host.facts, host.facts["prover"]["name"]
    if (
        name == "remote_target"
        and prover in facts["shells"]
        and "login" in facts["shells"][prover]["likeness"]
    ):
        return [Group((prover,), "login")]
    if name not in TOOLS:
        return [of_the_prover(host)]
    present = host.tool(TOOLS[name])
    # Without a look at the prover, as in facts that an earlier release saved, the proof itself must tell.
    if prover not in facts["shells"]:
        return [of_the_prover(host)._replace(path=present.provers)]
    unfit = {*facts["closed_accounts"], *(user["name"] for user in facts["users"] if not user["uid"])}
    users = [
        user
        for user in facts["shells"]
        if user not in unfit or "present" in facts["shells"][user]["likeness"]
    ]
    found: dict[tuple[str, str | None], Group] = {}
    for shell in PROVED_SHELLS:
        for user in sorted(users, key=lambda user: user != prover):
            kinds = facts["shells"][user]["likeness"]
            if shell in kinds:
                on_path = present.by_user.get(user, {}).get(shell)
                key = kinds[shell], on_path["real_path"] if on_path else None
                is_second = shell == "login" and "terminal" in kinds
                group = found.setdefault(key, Group((), shell, *key, in_batch_only=is_second))
                # A group that passes must not claim a user whose terminal fails.
                if group.in_batch_only or not is_second:
                    found[key] = group._replace(users=(*group.users, user))
    groups = list(found.values())
    return groups[:1] + sorted(groups[1:], key=lambda group: (group.in_batch_only, -len(group.users)))
