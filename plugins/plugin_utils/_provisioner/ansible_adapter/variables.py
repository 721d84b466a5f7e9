"""From a host's Ansible variables to its settings as they were written, and to its state."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.plugins.test.core import vault_encrypted

from ....module_utils._common.files import read_text
from ..engine.state import State
from ..settings import schema, spelling

FACT = "gpulab_profiling_run"
HOST_FACT = "gpulab_profiling"
VERDICT_FACT = "gpulab_profiling_verdict"
# Ansible makes this folder anew for each ansible-playbook command, and removes it at the end.
RUN_ID = os.path.basename(constants.DEFAULT_LOCAL_TMP)


def run_folder(name: str) -> Path:
    folder = Path(constants.DEFAULT_LOCAL_TMP, "gpulab-profiling", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def news_of(state: State) -> Path:
    """It exists if a new finding fails that host. The host that reports can set no other's facts."""
    return run_folder("news") / state.id


def state_of(variables: Mapping[str, Any]) -> State | None:
    """A fact cache may hold the state of an earlier run, perhaps of another release. That does not count."""
    stored = variables.get("ansible_facts", {}).get(FACT) or {}
    return State.from_fact(stored) if stored.get("run_id") == RUN_ID else None


def states_of(variables: Mapping[str, Any], hosts: list[str]) -> Iterator[tuple[str, State]]:
    for name in hosts:
        state = state_of(variables["hostvars"].raw_get(name))
        if state:
            yield name, state


def written(variables: Mapping[str, Any], template: Callable[[Any], Any]) -> tuple[dict[str, Any], list[str]]:
    """The variables, with the settings among them expanded; and the names of the settings from a vault."""
    values, secret = dict(variables), []
    for name in (name for name in schema.FIELDS if variables.get(name) is not None):
        try:
            value = variables[name] if name == "profiling_error" else template(variables[name])
            secret += [name] if _holds_secret(variables[name]) or _holds_secret(value) else []
            values[name] = opened(value) if name in secret else value
            spelling.refuse_octal(name, values[name], _typed_texts(variables))
        except AnsibleError as error:
            problem = f"its template or its vault cannot be read: {error.message.rstrip('.')}"
            braces = ". If its braces are no template, put !unsafe before the value in a YAML file"
            values[name] = ValueError(problem + braces * ("{" in as_typed(variables).get(name, "")))
        except ValueError as error:
            values[name] = error
    return values, secret


def as_typed(variables: Mapping[str, Any]) -> dict[str, str]:
    """Without those from a vault."""
    typed = {name: variables[name] for name in schema.FIELDS if name in variables}
    return {name: str(value) for name, value in typed.items() if not _holds_secret(value)}


def _holds_secret(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_holds_secret, value.values()))
    return (
        any(map(_holds_secret, value)) if isinstance(value, (list, tuple)) else bool(vault_encrypted(value))
    )


def opened(value: Any) -> Any:
    """Before core 2.19 a value that was encrypted with ``!vault`` is no string, yet prints in clear."""
    if isinstance(value, Mapping):
        return {key: opened(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(opened, value))
    return str(value) if vault_encrypted(value) else value


def _typed_texts(variables: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The places where this host's settings are usually typed, each with its text."""
    extra = context.CLIARGS.get("extra_vars", ())
    yield from (("-e", text) for text in extra)
    named = [*variables.get("ansible_inventory_sources", ()), *context.CLIARGS.get("args", ())]
    paths = [Path(name) for name in (*named, *(text[1:] for text in extra if text.startswith("@")))]
    host = variables.get("inventory_hostname", "")
    for path in list(paths):
        folder = path if os.path.isdir(path) else path.parent
        own = [folder / "host_vars" / f"{host}{suffix}" for suffix in ("", ".yml", ".yaml")]
        paths += (
            [*path.glob("*"), *folder.glob("group_vars/**/*"), *own, *own[0].glob("*")]
            if os.path.exists(path)
            else []
        )
    yield from ((str(path), read_text(path)) for path in paths if os.path.isfile(path))
