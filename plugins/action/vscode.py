"""Copy the extension's .vsix file from the controller to the host, then run the module ``vscode`` there."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils._provisioner.ansible_adapter.remote import AnsibleRemote
from . import step


class ActionModule(step.ActionModule):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if self._task.args.get("vsix"):
            local = Path(self._find_needle("files", self._task.args["vsix"]))
            on_host = AnsibleRemote(self, dict(task_vars or {})).push(local)
            self._task.args = {**self._task.args, "vsix": on_host}
        return super().run(tmp, task_vars)
