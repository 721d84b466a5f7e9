"""Write the report folder and show the closing summary."""

from __future__ import annotations

import collections
import time
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._errors import required
from ..plugin_utils._engine import replay
from ..plugin_utils._engine.state import HOST_FACT, State
from ..plugin_utils._report import file, record, summary


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        _validation, arguments = self.validate_argument_spec({"write": {"type": "bool", "default": True}})
        task_vars = required(task_vars)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        records: dict[str, Any] = {}
        by_folder: dict[str, dict[str, Any]] = collections.defaultdict(dict)
        saved: dict[Path, replay.Saved] = {}
        for host in task_vars["ansible_play_batch"]:
            variables = task_vars["hostvars"].raw_get(host)
            state = State.of(variables)
            if not state or state.excluded:
                continue
            name = state.replay_of + file.REPLAY if state.replay_of else host
            facts = variables["ansible_facts"].get(HOST_FACT, {})
            records[name] = record.host_record(state, facts, now, self._task.check_mode)
            by_folder[state.report_dir][name] = records[name]
            if state.observed and state.report_dir and not state.replay_of:
                path = Path(state.report_dir, "facts", f"{file.file_name(name)}.json")
                saved[path] = replay.Saved(name, facts, state.settings, state.measurements)

        display = Display()
        display.display(f"\n{summary.render(records)}\n")
        if arguments["write"]:
            # A host whose profiling_report_dir is wrong has no folder, and a finding that says so.
            for folder in filter(None, by_folder):
                warning = file.merge(Path(folder), by_folder[folder])
                if warning:
                    display.warning(warning)
                display.display(f"Report: {Path(folder, file.PAGE)}")
            for path, content in saved.items():
                replay.save(path, content)
            # As set_stats would. ansible-runner and AWX make job artifacts of it.
            verdicts = {
                "gpulab_profiling_verdicts": {name: found["verdict"] for name, found in records.items()}
            }
            result["ansible_stats"] = {"data": verdicts, "per_host": False, "aggregate": True}
        return {**result, "changed": False}
