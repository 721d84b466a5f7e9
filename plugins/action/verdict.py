"""Fail a host whose verdict is one of profiling_fail_on."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._provisioner.ansible_adapter.variables import news_of, state_of


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = {**super().run(tmp, task_vars), "changed": False}
        state = state_of(task_vars or {})
        if state is None:
            return {**result, "failed": True, "msg": "This host was never assessed."}
        if state.excluded:
            return {**result, "skipped": True, "msg": "profiling_hosts or the tags leave this host out."}
        verdict = state.verdict
        if not state.fails and not news_of(state).exists():
            return {**result, "verdict": verdict}
        gravest = next((finding.id for finding in state.open_findings), "the findings")
        message = f"{verdict}: see {gravest if state.fails else 'the new findings'} in the summary above."
        self._task._ds = None  # or Ansible prints an excerpt of our playbook, as if the fault lay there
        return {**result, "unreachable" if verdict == "unreachable" else "failed": True, "msg": message}
