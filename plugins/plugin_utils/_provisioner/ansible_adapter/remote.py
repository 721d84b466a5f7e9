"""Run modules on a host and move files to and from it, over the connection of an Ansible action plugin.

A failure to connect, to become root or to find a Python raises Stop with a finding that explains it.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

from ....module_utils._common.commands import excerpt
from ..._common.findings import Finding, Stop
from ..engine.remote import Result, describe_failure
from ..rules import failures
from ..rules.platforms import pythons
from . import downloads, installed_copy, progress
from .variables import decrypted

DISCOVERED_PYTHON = "discovered_interpreter_python"
PYTHONS = (
    "/usr/bin/python3 /usr/libexec/platform-python /usr/bin/python3.* /usr/local/bin/python3 /usr/bin/python"
)
LONG_STEPS = {
    "package_offers": "reading a package source",
    "package_download": "downloading",
    "packages": "downloading and installing",
    "shared_folder": "filling the shared folder",
}


class AnsibleRemote:
    """Implements the protocol ``engine.remote.Remote``, which describes each method."""

    download = staticmethod(downloads.download)
    fetch_once = staticmethod(downloads.fetch_once)

    def __init__(self, action: Any, variables: dict[str, Any]) -> None:
        self._action, self._variables = action, variables
        self.name: str = variables["inventory_hostname"]
        self.check_mode: bool = action._task.check_mode
        self.is_controller: bool = action._connection.transport.endswith("local")
        self.learnt_facts: dict[str, Any] = {}  # the interpreter, so that later tasks need not look again
        self._has_answered = False  # whether a module has run there, so that its Python works

    @property
    def login_user(self) -> str | None:
        user = self._variables.get("ansible_user")
        return user and str(decrypted(self._action._templar.template(user)))

    def run(self, module: str, options: Mapping[str, object]) -> Result:
        python = self._configured_python() or self._variables.get("ansible_facts", {}).get(DISCOVERED_PYTHON)
        try:
            with self._progress(module, options):
                answer = installed_copy.run(self._action, module, options, python)
                if answer:
                    self.log(f"<{self.name}> Using the installed copy of {module}")
                    return answer
                result: Result = self._action._execute_module(
                    f"gpulab.profiling.{module}", dict(options), task_vars=self._variables
                )
        except AnsibleError as error:
            raise Stop(_connection_finding(error)) from error
        if DISCOVERED_PYTHON in result.get("ansible_facts", {}):
            self._use_interpreter(result["ansible_facts"][DISCOVERED_PYTHON])
        is_first, self._has_answered = not self._has_answered, True
        if (
            is_first
            and result.get("failed")
            and "cause" not in result
            and self._switch_to_working_python(result)
        ):
            return self.run(module, options)
        return result

    def _progress(self, module: str, options: Mapping[str, Any]) -> contextlib.AbstractContextManager[None]:
        if module not in LONG_STEPS:
            return contextlib.nullcontext()
        what = ", ".join([*options.get("specs", ()), *options.get("libraries", ())])
        words = f"{self.name}: still {LONG_STEPS[module]} {what}".rstrip()
        return progress.shown(lambda: words)

    def _switch_to_working_python(self, result: Result) -> bool:
        """If the module failed for want of a usable Python, pick another and return True.

        Raises Stop when the host has none, or when the cause is sudo.
        """
        message = describe_failure(result)
        if failures.finding(None, message).id != "step_failed":
            return False
        if refusal := failures.root_refused(message):
            raise Stop(refusal)
        configured = self._configured_python()
        used = configured or self._variables.get("ansible_facts", {}).get(DISCOVERED_PYTHON)
        found = self._python_versions(used)
        usable = pythons.usable(found, core_version)
        if used in usable:
            return False
        if configured or not usable:
            raise Stop(pythons.explain(found, core_version, configured))
        # Ansible's discovery took one that does not run, such as a pyenv shim.
        self._use_interpreter(usable[0])
        return True

    def _configured_python(self) -> str | None:
        configured = self._action._templar.template(self._variables.get("ansible_python_interpreter"))
        return None if not configured or str(configured).startswith("auto") else str(configured)

    def _python_versions(self, used: str | None) -> dict[str, str]:
        """Each Python that starts on the host, with its version. Asked through the shell."""
        quoted = self._action._connection._shell.quote(used or "python3")
        script = f'for p in {quoted} {PYTHONS}; do echo "$p: $($p -V 2>&1)"; done'
        listing = self._action._low_level_execute_command(script, sudoable=False)["stdout"]
        return dict(re.findall(r"^(.+): Python (\d+\.\d+)\S*\s*$", listing, re.MULTILINE))

    def _use_interpreter(self, path: str) -> None:
        self.learnt_facts[DISCOVERED_PYTHON] = path
        self._variables["ansible_facts"] = {
            **self._variables.get("ansible_facts", {}),
            DISCOVERED_PYTHON: path,
        }
        self._action._discovered_interpreter_key = None  # or Ansible reports its own pick again

    def give_up_root(self) -> None:
        self._action._connection.set_become_plugin(None)
        self._has_answered = False

    def temporary_path(self, name: str) -> str:
        shell = self._action._connection._shell
        return os.path.join(shell.tmpdir or self._action._make_tmp_path(), name)

    def push(self, local: Path) -> str:
        remote = self.temporary_path(re.sub(r"[^\w.+~-]", "_", local.name))
        self._action._transfer_file(str(local), remote)
        return remote

    def fetch(self, remote: str, local: Path) -> None:
        self._action._connection.fetch_file(remote, str(local))

    def keep(self, remote: str, name: str) -> str:
        old, new = map(self._action._connection._shell.quote, (remote, name))
        script = f'd=$(mktemp -d ~/gpulab-profiling-kept-XXXXXX) && mv {old} "$d"/{new} && echo "$d"/{new}'
        with contextlib.suppress(AnsibleError):
            moved = self._action._low_level_execute_command(script, sudoable=False)
            if moved["rc"] == 0:
                return str(moved["stdout"].splitlines()[-1])
        self._action._connection._shell.tmpdir = None  # or Ansible would remove it
        return remote

    def discard(self, remote: str) -> None:
        with contextlib.suppress(AnsibleError):
            self._action._low_level_execute_command(
                self._action._connection._shell.remove(remote, recurse=True)
            )

    def tell(self, words: str) -> None:
        Display().display(f"{self.name}: {words}")

    def log(self, details: str) -> None:
        Display().vvv(details)


def _connection_finding(error: Any) -> Finding:
    message = excerpt(str(error))
    failure = failures.root_refused(str(error)) or failures.finding(None, message)
    if isinstance(error, AnsibleConnectionFailure) and failure.id == "step_failed":
        return Finding("unreachable", message, "Check that the host is up, and that plain ssh reaches it.")
    return failure
