"""Observe a host and decide what it needs."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._engine import gathering, proving, together
from ..plugin_utils._engine.action import Step
from ..plugin_utils._engine.run import Run
from ..plugin_utils._settings.schema import ALL_ROLES


class ActionModule(Step):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "stage": {
            "type": "str",
            "default": "start",
            "choices": [
                "start",
                "fleet_offers",
                "fleet_choice",
                "installed",
                "before_reboot",
                "bundle_needs",
                "bundle_choice",
            ],
        },
        "concerns": {"type": "list", "elements": "str", "choices": list(ALL_ROLES)},
    }

    def step(self, run: Run, **arguments: Any) -> dict[str, Any] | None:
        stage, concerns = arguments["stage"], arguments["concerns"]
        if stage in ("start", "bundle_needs"):
            run.begin("setup" if stage == "start" else "bundle", concerns)
        if run.state.stopped or run.state.excluded:
            return None
        changed = False
        if stage == "start":
            run.observe()
            changed = run.finish_cut_off_install()
            _start(run, whole_play=not concerns)
        elif stage == "bundle_needs":
            run.observe()
            gathering.publish_needs(run)
        elif stage == "before_reboot":
            run.reconsider_reboot()
            return None
        else:
            {
                "fleet_offers": together.publish_obtainable,
                "fleet_choice": together.agree,
                "installed": Run.look_again,
                "bundle_choice": gathering.choose,
            }[stage](run)
        run.note_changes()
        if stage == "start" and not (concerns or run.state.has_work):
            proving.conclude(run)
        return {"changed": changed}


def _start(run: Run, whole_play: bool) -> None:
    if whole_play and run.settings.nsys_same_release and "nsys" in run.tools:
        together.publish_current(run)
    else:
        run.choose_and_plan()
