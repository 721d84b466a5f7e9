"""Show the closing summary, and write the report folder."""

from __future__ import annotations

import fcntl
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils._provisioner.ansible_adapter import variables
from ..plugin_utils._provisioner.engine.state import State
from ..plugin_utils._provisioner.report import closing


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = {**super().run(tmp, task_vars), "changed": False}
        _validation, arguments = self.validate_argument_spec({"write": {"type": "bool", "default": True}})
        known = dict(task_vars or {})
        everybody = variables.states_of(known, known["ansible_play_batch"])
        states = dict(everybody) if self._task.run_once else _not_shown_yet(known)
        hosts = {
            name: (state, known["hostvars"].raw_get(name)["ansible_facts"].get(variables.HOST_FACT))
            for name, state in states.items()
            if not state.excluded
        }
        if hosts or self._task.run_once:
            outcomes = closing.close(hosts, self._task.check_mode, arguments["write"], Display())
            for host, (state, _facts) in hosts.items():
                if outcomes[host].record["fails"] and not state.fails:
                    variables.news_of(state).touch()
            if arguments["write"]:  # As set_stats would. ansible-runner and AWX make job artifacts of it.
                verdicts = {entry: found["verdict"] for entry, found in outcomes.values()}
                data = {"gpulab_profiling_verdicts": verdicts}
                result["ansible_stats"] = {"data": data, "per_host": False, "aggregate": True}
        return result


def _not_shown_yet(known: dict[str, Any]) -> dict[str, State]:
    """The first host to get here shows all that have finished.

    With run_once, a ``when`` that skips the play's first host would skip the summary for all of them.
    """
    own = variables.state_of(known)
    with (variables.run_folder("summaries") / "shown").open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        shown = file.read()
        others = (
            variables.states_of(known, known["ansible_play_batch"]) if own and own.id not in shown else ()
        )
        states = {name: state for name, state in others if state.concluded and state.id not in shown}
        file.writelines(f"{state.id}\n" for state in states.values())
    return states
