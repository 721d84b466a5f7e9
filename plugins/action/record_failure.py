"""In a rescue section: keep the failed task's message as a finding."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.remote import describe_failure
from ..plugin_utils._engine.run import Run
from ..plugin_utils._rules import failures, findings


class ActionModule(Step):
    def step(self, run: Run, **arguments: Any) -> None:
        result = run.variables["ansible_failed_result"]
        failed = next((item for item in result.get("results", ()) if item.get("failed")), result)
        task = run.variables["ansible_failed_task"]["name"]
        raise findings.Stop(failures.finding(failed.get("cause"), f"{task}: {describe_failure(failed)}"))
