"""Read what a step needs from a host's Ansible variables: the profiling_* settings, the roles that the
tags select, and the state that the host's previous step left in a fact.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.test.core import vault_encrypted

from ..engine.state import State
from ..model.plan import ALL_ROLES, Role
from ..settings import schema
from ..settings.values import map_leaves

STATE_FACT = "gpulab_profiling_run"
HOST_FACT = "gpulab_profiling"
VERDICT_FACT = "gpulab_profiling_verdict"
# Ansible makes this folder anew for each ansible-playbook command, and removes it at the end.
RUN_ID = os.path.basename(constants.DEFAULT_LOCAL_TMP)


def run_folder(name: str) -> Path:
    """A folder on the controller that all hosts' processes share until ansible-playbook ends."""
    folder = Path(constants.DEFAULT_LOCAL_TMP, "gpulab-profiling", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def state_of(variables: Mapping[str, Any]) -> State | None:
    """The host's state in this run. One that a fact cache kept from an earlier run does not count."""
    stored = variables.get("ansible_facts", {}).get(STATE_FACT) or {}
    return State.from_fact(stored) if stored.get("run_id") == RUN_ID else None


def states_of(variables: Mapping[str, Any], hosts: list[str]) -> Iterator[tuple[str, State]]:
    for name in hosts:
        state = state_of(variables["hostvars"].raw_get(name))
        if state:
            yield name, state


def left_out_with(setting: str, variables: Mapping[str, Any]) -> list[str]:
    """List the inventory's hosts that have the same value for the setting, and that this run leaves out."""
    others = [name for name in variables["groups"]["all"] if name not in variables["ansible_play_hosts_all"]]
    return [name for name in others if variables["hostvars"].raw_get(name).get(setting) == variables[setting]]


def roles_selected_by_tags(inherited: Iterable[str], variables: Mapping[str, Any]) -> list[Role]:
    """Apply --tags and --skip-tags. ``inherited`` are the tags that a site has put on the role or its play.

    One task observes for all roles. If it carried their tags, skipping one role would skip them all.
    """
    asked, skipped = set(variables["ansible_run_tags"]), set(variables["ansible_skip_tags"])

    def is_wanted(role: Role) -> bool:
        own = "profiling_tools" if role == "nsight_systems" else f"profiling_{role}"
        named = {*inherited, "profiling", own} - {"always"}
        tags = named if "never" in named else {*named, "all", "tagged"}
        return bool(tags & asked) and not tags & skipped

    return list(filter(is_wanted, ALL_ROLES))


def with_settings_expanded(
    variables: Mapping[str, Any], template: Callable[[Any], Any]
) -> tuple[dict[str, Any], list[str]]:
    """The variables, with each setting's template expanded; and the names of the settings from a vault.

    A setting that cannot be expanded gets a ValueError as its value, to be reported with the other bad ones.
    """
    values, secret = dict(variables), []
    for name in (name for name in schema.FIELDS if variables.get(name) is not None):
        try:
            values[name] = variables[name] if name == "profiling_error" else template(variables[name])
            if _holds_secret(variables[name]) or _holds_secret(values[name]):
                secret.append(name)
                values[name] = decrypted(values[name])
        except AnsibleError as error:
            problem = f"its template or its vault cannot be read: {error.message.rstrip('.')}"
            if "{" in as_typed(variables).get(name, ""):
                problem += ". If its braces are no template, put !unsafe before the value in a YAML file"
            values[name] = ValueError(problem)
        except ValueError as error:  # from a filter, before core 2.19
            values[name] = error
    return values, secret


def as_typed(variables: Mapping[str, Any]) -> dict[str, str]:
    """The settings before their templates are expanded, without those from a vault."""
    typed = {name: variables[name] for name in schema.FIELDS if name in variables}
    return {name: str(value) for name, value in typed.items() if not _holds_secret(value)}


def _holds_secret(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_holds_secret, value.values()))
    if isinstance(value, (list, tuple)):
        return any(map(_holds_secret, value))
    return bool(vault_encrypted(value))


def decrypted(value: Any) -> Any:
    """Turn each ``!vault`` value into text. Before core 2.19 it is no string, yet prints in clear."""
    return map_leaves(lambda leaf: str(leaf) if vault_encrypted(leaf) else leaf, value)
