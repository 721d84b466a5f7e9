"""Bring the module its .vsix file from the controller."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._engine.remote import Remote


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = dict(self._task.args)
        if arguments.get("vsix"):
            local = Path(self._find_needle("files", arguments["vsix"]))
            arguments["vsix"] = Remote(self, dict(task_vars or {})).push(local)
        return {**result, **self._execute_module("gpulab.profiling.vscode", arguments, task_vars=task_vars)}
