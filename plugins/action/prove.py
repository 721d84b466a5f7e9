"""Check that the changes hold, then prove the tools."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._engine import proving
from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.run import Run


class ActionModule(Step):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"trial": {"type": "bool", "default": False}}

    def step(self, run: Run, **arguments: Any) -> None:
        state = run.state
        if state.stopped or state.excluded:
            return
        if arguments["trial"]:
            for name in state.plan["tools"]["trials"]:
                proving.try_new_release(run, name)
        else:
            proving.conclude(run)
