"""Undo what set-up did."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._engine import removing
from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.run import Run


class ActionModule(Step):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"dropped": {"type": "bool", "default": False}}

    def step(self, run: Run, **arguments: Any) -> dict[str, Any] | None:
        if arguments["dropped"]:
            return removing.take_back(run)
        return removing.remove_all(run) if run.begin("remove") else None
