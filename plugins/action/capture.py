"""Profile a command on a host, and fetch the report."""

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._engine import capturing
from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.run import Run
from ..plugin_utils._report.summary import printable


class ActionModule(Step):
    def step(self, run: Run, **arguments: Any) -> dict[str, Any] | None:
        if not run.begin("capture"):
            return None
        result = capturing.capture_on(run)
        Display().display(printable(f"{run.variables['inventory_hostname']}: {result['msg']}"))
        return result
