"""Take one step of a host's run. meta/runtime.yml routes the other modules in MODULES here too."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils._cli import capture_playbook
from ..plugin_utils._common.findings import Finding
from ..plugin_utils._common.text import printable
from ..plugin_utils._provisioner.ansible_adapter import inventory, tags, variables
from ..plugin_utils._provisioner.ansible_adapter.remote import AnsibleRemote
from ..plugin_utils._provisioner.ansible_adapter.variables import FACT, HOST_FACT, RUN_ID, VERDICT_FACT
from ..plugin_utils._provisioner.engine import command_file
from ..plugin_utils._provisioner.engine.remote import Result, describe_failure
from ..plugin_utils._provisioner.engine.run import Play, Run, Step
from ..plugin_utils._provisioner.flows import bundle, doctor, remove, setup
from ..plugin_utils._provisioner.model.plan import ALL_ROLES
from ..plugin_utils._provisioner.rules import failures

# Ansible forks a process for each host after this import, and all of them inherit the result.
with contextlib.suppress(OSError):  # a step that needs it reports that
    command_file.content()

STAGES = {
    "start": setup.assess,
    "fleet_offers": setup.list_releases,
    "fleet_choice": setup.agree_on_release,
    "installed": setup.plan_from_installed_files,
    "command": setup.install_command,
    "before_reboot": setup.reconsider_reboot,
    "bundle_needs": bundle.state_needs,
    "bundle_choice": bundle.choose,
}
NAMES, FLAG = {"type": "list", "elements": "str"}, {"type": "bool", "default": False}
# Each module's step, and its options.
MODULES: dict[str, tuple[Step, dict[str, Any]]] = {
    "assess": (
        lambda run, stage, concerns: setup.assess(run, concerns) if stage == "start" else STAGES[stage](run),
        {
            "stage": {"default": "start", "choices": list(STAGES)},
            "concerns": {**NAMES, "choices": ALL_ROLES},
            "by_tags": FLAG,
        },
    ),
    "install": (
        setup.install,
        {
            "specs": {**NAMES, "required": True},
            "libraries": {**NAMES, "default": []},
            "source": {"type": "str"},
            "architectures": {"type": "dict"},
        },
    ),
    "prove": (lambda run, trial: (setup.try_new_releases if trial else setup.conclude)(run), {"trial": FLAG}),
    "remove": (
        lambda run, dropped: (setup.take_back_dropped if dropped else remove.remove_all)(run),
        {"dropped": FLAG},
    ),
    "examine": (doctor.examine, {}),
    "capture": (capture_playbook.profile, {}),
    "bundle": (bundle.gather, {}),
    "record_failure": (lambda run: run.fail(_failure_of_task(run.play.written)), {}),
}


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        # This process ends with the task. Collecting would go through all that it inherited, many times over.
        gc.disable()
        result: Result = super().run(tmp, task_vars)
        step, options = MODULES[self._task.action.rpartition(".")[2]]
        _validation, arguments = self.validate_argument_spec(options)
        known = dict(task_vars or {})
        by_tags = arguments.pop("by_tags", False)
        if by_tags:
            arguments["concerns"] = tags.concerns(self._task.tags, known)
        state, facts = variables.state_of(known), known.get("ansible_facts", {}).get(HOST_FACT)
        remote = AnsibleRemote(self, known, has_answered=bool(state and state.observed))
        play = Play(
            *variables.written(known, self._templar.template),
            as_typed=variables.as_typed(known),
            selects=lambda pattern: remote.name in inventory.matching_hosts(pattern, known["groups"]),
            states=lambda: dict(variables.states_of(known, known["ansible_play_batch"])),
            batch_size=len(known["ansible_play_batch"]),
            by_tags=by_tags,
        )
        run = Run(remote, play, state, facts)
        result.update(step(run, **arguments) or {})
        if "msg" in result and not result.get("failed"):
            lines = [f"{remote.name}: {result['msg']}", *(f"  {line}" for line in result.get("lines", ()))]
            Display().display("\n".join(map(printable, lines)))
        # Ansible keeps the facts of an earlier task, and is slow to take them again.
        observed = {} if run.facts is facts else {HOST_FACT: run.facts}
        learnt = {**remote.learnt_facts, **observed, FACT: {**run.state.as_fact(), "run_id": RUN_ID}}
        # A part of set-up says nothing of whether users can profile.
        learnt[VERDICT_FACT] = run.state.verdict if run.state.concluded and run.state.is_whole else None
        return {"changed": False, **result, "ansible_facts": learnt}


def _failure_of_task(known: Mapping[str, Any]) -> Finding:
    result, task = known["ansible_failed_result"], known["ansible_failed_task"]["name"]
    failed = next((item for item in result.get("results", ()) if item.get("failed")), result)
    return failures.finding(failed.get("cause"), f"{task}: {describe_failure(failed)}")
