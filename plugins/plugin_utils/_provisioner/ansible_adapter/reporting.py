"""The last tasks of a playbook: show the summary of all hosts, write the report, and fail the hosts whose
verdict is in profiling_fail_on. Each function takes Ansible's task and variables, and returns its result.
"""

from __future__ import annotations

import fcntl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..engine.remote import Result
from ..engine.state import State
from ..report import end_of_run
from .variables import HOST_FACT, run_folder, state_of, states_of


def show_summary(task: Any, task_vars: Mapping[str, Any]) -> Result:
    _report(task, task_vars, write=False)
    return {}


def write_report(task: Any, task_vars: Mapping[str, Any]) -> Result:
    """Show the summary and write the report folder, in check mode too."""
    verdicts = {name: record["verdict"] for name, record in _report(task, task_vars, write=True)}
    # As set_stats would. ansible-runner and AWX make job artifacts of it.
    stats = {"data": {"gpulab_profiling_verdicts": verdicts}, "per_host": False, "aggregate": True}
    return {"ansible_stats": stats} if verdicts or task.run_once else {}


def fail_by_verdict(task: Any, task_vars: Mapping[str, Any]) -> Result:
    state = state_of(task_vars)
    if state is None:
        return {"failed": True, "msg": "This host was never assessed."}
    if state.excluded:
        return {"skipped": True, "msg": "profiling_hosts or the tags leave this host out."}
    if not state.fails and not _new_finding_marker(state).exists():
        return {"verdict": state.verdict}
    gravest = next((finding.id for finding in state.open_findings), "the findings")
    message = f"{state.verdict}: see {gravest if state.fails else 'the new findings'} in the summary above."
    task._ds = None  # or Ansible prints an excerpt of our playbook, as if the fault lay there
    return {"unreachable" if state.verdict == "unreachable" else "failed": True, "msg": message}


def _report(task: Any, task_vars: Mapping[str, Any], *, write: bool) -> list[end_of_run.Entry]:
    """With run_once, report on every host of the play, and otherwise on those that no summary has shown."""
    everybody = states_of(task_vars, task_vars["ansible_play_batch"])
    states = dict(everybody) if task.run_once else _not_shown_yet(task_vars)
    hosts = {
        name: (state, task_vars["hostvars"].raw_get(name)["ansible_facts"].get(HOST_FACT))
        for name, state in states.items()
        if not state.excluded
    }
    if not hosts and not task.run_once:
        return []
    entries = end_of_run.report(hosts, Display(), check_mode=task.check_mode, write=write)
    for host, entry in entries.items():
        if entry.record["fails"] and not states[host].fails:
            _new_finding_marker(states[host]).touch()
    return list(entries.values())


def _not_shown_yet(task_vars: Mapping[str, Any]) -> dict[str, State]:
    """Take all hosts that have finished, so that the first to get here shows them and the rest show none.

    A role cannot use run_once: a ``when`` that skips the play's first host would skip the summary for all.
    """
    own = state_of(task_vars)
    with (run_folder("summaries") / "shown").open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        shown = file.read()
        if not own or own.id in shown:
            return {}
        everybody = states_of(task_vars, task_vars["ansible_play_batch"])
        states = {name: state for name, state in everybody if state.concluded and state.id not in shown}
        file.writelines(f"{state.id}\n" for state in states.values())
    return states


def _new_finding_marker(state: State) -> Path:
    """A file that exists if a new finding fails that host. The host that reports can set no other's facts."""
    return run_folder("news") / state.id
