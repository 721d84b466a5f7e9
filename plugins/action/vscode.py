"""Bring the module its .vsix file from the controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils._provisioner.ansible_adapter.remote import AnsibleRemote
from . import without_facts


class ActionModule(without_facts.ActionModule):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if self._task.args.get("vsix"):
            local = Path(self._find_needle("files", self._task.args["vsix"]))
            self._task.args = {
                **self._task.args,
                "vsix": AnsibleRemote(self, dict(task_vars or {})).push(local),
            }
        return super().run(tmp, task_vars)
