"""Run a module, and take no facts from the host. meta/runtime.yml names the modules."""

from __future__ import annotations

import gc
from typing import Any

from ansible.plugins.action import normal


class ActionModule(normal.ActionModule):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        gc.disable()  # as in assess.py
        result: dict[str, Any] = super().run(tmp, task_vars)
        # Facts become variables, and could move the report or name a file on the controller to be sent.
        facts = result.pop("ansible_facts", None) or {}
        learnt = {name: value for name, value in facts.items() if name == "discovered_interpreter_python"}
        return {**result, "ansible_facts": learnt} if learnt else result
