"""The end of a run: the summary, the report folder and each host's saved facts."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ....module_utils._provisioner.types.facts import Facts
from ..._common import text
from ..engine import file_names, saved_facts
from ..engine.state import State
from . import file, record, summary
from .record import Record


class Screen(Protocol):
    def display(self, text: str, /) -> None: ...

    def warning(self, text: str, /) -> None: ...


class Outcome(NamedTuple):
    entry: str  # its name in the report
    record: Record


def close(
    hosts: Mapping[str, tuple[State, Facts | None]], check_mode: bool, write: bool, screen: Screen
) -> dict[str, Outcome]:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    # A host whose profiling_report_dir is wrong has no folder, and a finding that says so.
    folders = {state.report_dir for state, _facts in hosts.values() if write and state.report_dir}
    earlier = {folder: file.read(Path(folder)) for folder in folders}
    outcomes = {}
    for host, (state, facts) in hosts.items():
        before = earlier.get(state.report_dir, {}).get(host)
        outcomes[host] = _outcome(host, state, record.host_record(state, facts, now, check_mode), before)
    screen.display(f"\n{summary.render(dict(outcomes.values()))}\n")
    for folder in sorted(folders):
        own = {host: state for host, (state, _facts) in hosts.items() if state.report_dir == folder}
        retired = set() if check_mode else {name for state in own.values() for name in state.retired}
        dropped = sorted(retired.intersection(earlier[folder]).difference(own))
        warning = file.merge(Path(folder), dict(outcomes[host] for host in own), retired)
        if warning:
            screen.warning(warning)
        if dropped:
            screen.display(text.printable(f"Dropped from the report: {', '.join(dropped)}"))
        for name in sorted(retired.intersection(own)):
            screen.warning(
                f"{name} is in profiling_retired_hosts, but stays in the report while runs include it."
            )
        screen.display(f"Report: {file.place(Path(folder), file.PAGE)}")
    for host, (state, facts) in hosts.items():
        if state.report_dir in folders and facts and state.observed and not state.replay_of:
            name = file_names.file_name(host) + ("" if outcomes[host].entry == host else ".last")
            saved = saved_facts.Saved(host, facts, state.settings, state.measurements)
            saved_facts.save(Path(state.report_dir, "facts", f"{name}.json"), saved)
    return outcomes


def _outcome(host: str, state: State, now: Record, before: Record | None) -> Outcome:
    """A run that sees less than the host's record holds does not replace that record."""
    if state.replay_of:
        return Outcome(state.replay_of + file.REPLAY, now)
    entry = host
    if before:
        is_of_some = state.playbook == "doctor" and state.observed and not _covers(state, now, before)
        now = {**now, "complete": now["complete"] and not is_of_some}
        if now["check_mode"] and not before["check_mode"]:
            entry += file.DRY_RUN
        elif is_of_some or not state.is_whole:
            entry += file.PARTIAL
        now = record.following(before, now)
    return Outcome(
        entry, {**now, "fails": now["fails"] or ("new" in state.fail_on and record.has_new_problem(now))}
    )


def _covers(state: State, now: Record, before: Record) -> bool:
    """A doctor may have been given other users or tools than set-up was."""
    tools = state.settings.get("profiling_tools", ())
    return set(now["users"]) >= set(before["users"]) and set(tools) >= set(before["tools"])
