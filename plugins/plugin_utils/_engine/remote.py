"""Calls to one host, with Ansible's failures turned into findings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.release import __version__ as core_version

from ...module_utils._commands import excerpt
from .._rules import failures, python
from .._rules.findings import Finding, Stop

DISCOVERED = "discovered_interpreter_python"
PYTHONS = (
    "/usr/bin/python3 /usr/libexec/platform-python /usr/bin/python3.* /usr/local/bin/python3 /usr/bin/python"
)
BECOME_TROUBLE = re.compile(
    r"(Missing|Incorrect) \w+ password|password is required|privilege escalation|become success|sudoers"
    r"|sudo: (command )?not found"
)


class Remote:
    def __init__(self, action: Any, variables: dict[str, Any]) -> None:
        self._action, self._variables = action, variables
        self.learnt_facts: dict[str, Any] = {}  # the interpreter, so that later tasks need not look again

    def attempt(self, module: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The module's result, failed or not. Raises Stop when no module can run."""
        try:
            result: dict[str, Any] = self._action._execute_module(
                f"gpulab.profiling.{module}", dict(arguments), task_vars=self._variables
            )
        except AnsibleError as error:
            raise Stop(_connection_finding(error)) from error
        if DISCOVERED in result.get("ansible_facts", {}):
            self._use_interpreter(result["ansible_facts"][DISCOVERED])
        return result

    def call(self, module: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        result = self.attempt(module, arguments)
        if result.get("failed"):
            raise Stop(failures.finding(result.get("cause"), describe_failure(result)))
        return result

    def first_call(self, module: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Only when this fails is the host asked, without Python, whether its Python is the cause."""
        result = self.attempt(module, arguments)
        if not result.get("failed"):
            return result
        message = describe_failure(result)
        failure = failures.finding(result.get("cause"), message)
        if "cause" in result or failure.id != "step_failed":
            raise Stop(failure)
        if BECOME_TROUBLE.search(message):
            raise Stop(_needs_root(message))
        configured = self._action._templar.template(self._variables.get("ansible_python_interpreter"))
        configured = None if str(configured).startswith("auto") else configured
        used = configured or self._variables.get("ansible_facts", {}).get(DISCOVERED)
        found = self._pythons(used)
        usable = python.usable(found, core_version)
        if used in usable:
            raise Stop(failure)
        if configured or not usable:
            raise Stop(python.explain(found, core_version, configured))
        # Ansible's discovery took one that does not run, such as a pyenv shim.
        self._use_interpreter(usable[0])
        return self.call(module, arguments)

    def _pythons(self, used: str | None) -> dict[str, str]:
        quoted = self._action._connection._shell.quote(used or "python3")
        script = f'for p in {quoted} {PYTHONS}; do echo "$p: $($p -V 2>&1)"; done'
        listing = self._action._low_level_execute_command(script, sudoable=False)["stdout"]
        return dict(re.findall(r"^(.+): Python (\d+\.\d+)\S*\s*$", listing, re.MULTILINE))

    def _use_interpreter(self, path: str) -> None:
        self.learnt_facts[DISCOVERED] = path
        self._variables["ansible_facts"] = {**self._variables.get("ansible_facts", {}), DISCOVERED: path}
        self._action._discovered_interpreter_key = None  # or Ansible reports its own pick again

    def temporary_path(self, name: str) -> str:
        """In the task's folder on the host, which Ansible removes."""
        shell = self._action._connection._shell
        return os.path.join(shell.tmpdir or self._action._make_tmp_path(), name)

    def push(self, local: Path) -> str:
        remote = self.temporary_path(re.sub(r"[^\w.+~-]", "_", local.name))
        self._action._transfer_file(str(local), remote)
        return remote

    def fetch(self, remote: str, local: Path) -> None:
        self._action._connection.fetch_file(remote, str(local))


def describe_failure(result: Mapping[str, Any]) -> str:
    said = excerpt(result.get("module_stderr") or "") or excerpt(result.get("module_stdout") or "")
    message = excerpt(re.sub(r"^((Task|Module|Action) failed: )+", "", str(result.get("msg", "It failed."))))
    return " ".join(filter(None, (message, said)))


def unreachable(message: str) -> Finding:
    return Finding(
        "unreachable", excerpt(message), "Check that the host is up, and that plain ssh reaches it."
    )


def _needs_root(message: str) -> Finding:
    return Finding(
        "needs_root", message, "Log in as an account that may use sudo. Add -K if it needs a password."
    )


def _connection_finding(error: Any) -> Finding:
    if BECOME_TROUBLE.search(str(error)):
        return _needs_root(excerpt(str(error)))
    failure = failures.finding(None, excerpt(str(error)))
    is_unexplained = isinstance(error, AnsibleConnectionFailure) and failure.id == "step_failed"
    return unreachable(str(error)) if is_unexplained else failure
