"""Diagnose a host, and change nothing."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._engine import doctor
from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.run import Run


class ActionModule(Step):
    def step(self, run: Run, **arguments: Any) -> None:
        if run.begin("doctor"):
            doctor.examine(run)
