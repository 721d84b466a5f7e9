"""Work out which hosts a playbook runs on, from profiling_hosts and the inventory.

Ansible treats an inventory that it cannot find as empty, and exits 0. Here that is an error.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ansible.inventory.manager import InventoryManager, split_host_pattern

from ..settings.values import nearest

THIS_MACHINE = "localhost"
Groups = Mapping[str, Sequence[str]]


def pattern_for(
    wanted: str, groups: Groups, sources: Sequence[str], *, named: bool, limit: str | None
) -> str:
    """The play's host pattern: ``wanted``, or localhost if no inventory was ``named`` and none exists.

    Raises ValueError rather than work on no host, or on this machine by mistake.
    """
    missing = [source for source in sources if "," not in source and not os.path.exists(source)]
    if named and missing:
        name = os.path.basename(missing[0])
        is_file = name.endswith((".ini", ".yml", ".yaml", ".json", ".toml"))
        hint = "" if is_file else f" For one host by name, write -i {name}, with the comma."
        raise ValueError(f"The inventory {missing[0]} does not exist.{hint}")
    if groups["all"]:
        matching_hosts(wanted, groups)
        return wanted
    if not missing:
        raise ValueError(f"The inventory {', '.join(sources)} has no hosts, or could not be parsed.")
    for asked in (wanted, limit or "all"):
        if asked not in ("all", THIS_MACHINE):
            raise ValueError(f"The hosts {asked} were asked for, but no inventory was given. Add -i.")
    return THIS_MACHINE


def matching_hosts(pattern: str, groups: Groups) -> set[str]:
    """The hosts that an Ansible pattern selects. Raises ValueError if an unknown name leaves it empty."""
    if pattern == "all":
        return {*groups["all"], THIS_MACHINE}
    inventory = InventoryManager(loader=None, parse=False)
    for group, hosts in groups.items():
        inventory.add_group(group)
        for host in hosts:
            inventory.add_host(host, group=group)
    found = {host.name for host in inventory.get_hosts(pattern)}
    # A group that is empty for now is no mistake.
    names = {re.sub(r"^[!&]|\[[^]]*\]$", "", term) for term in split_host_pattern(pattern)}
    if not found and not names <= {*groups, *groups["all"]}:
        raise ValueError(
            f"profiling_hosts: {pattern} matches no host{nearest(pattern, [*groups, *groups['all']])}"
        )
    return found


def starting_with(host: str, pattern: str) -> list[str]:
    """Patterns that select the same hosts, with ``host`` first."""
    only_narrows = all(term.startswith(("!", "&")) for term in split_host_pattern(pattern))
    return [host, *(["all"] if only_narrows else []), pattern]
