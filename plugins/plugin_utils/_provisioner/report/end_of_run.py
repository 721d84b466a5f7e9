"""Report at the end of a playbook: show the summary, update the report folder, and save each host's facts."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.facts import Facts
from ..._common import text
from ..engine import file_names, saved_facts
from ..engine.state import State
from . import file, record, summary
from .record import Record


class Screen(Protocol):
    def display(self, text: str, /) -> None: ...

    def warning(self, text: str, /) -> None: ...


class Entry(NamedTuple):
    name: str  # the host's, perhaps with a suffix such as " (check)"
    record: Record


def report(
    hosts: Mapping[str, tuple[State, Facts | None]], screen: Screen, *, check_mode: bool, write: bool
) -> dict[str, Entry]:
    """Return each host's entry. Without ``write``, only the summary is shown."""
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    # A host whose profiling_report_dir is wrong has no folder, and a finding that says so.
    folders = {state.report_dir for state, _facts in hosts.values() if write and state.report_dir}
    earlier = {folder: file.read(Path(folder)) for folder in folders}
    entries = {}
    for host, (state, facts) in hosts.items():
        before = earlier.get(state.report_dir, {}).get(host)
        entries[host] = _entry(host, state, facts, record.host_record(state, facts, now, check_mode), before)
    screen.display(f"\n{summary.render(dict(entries.values()))}\n")
    for folder in sorted(folders):
        own = {host: state for host, (state, _facts) in hosts.items() if state.report_dir == folder}
        retired = set() if check_mode else {name for state in own.values() for name in state.retired}
        dropped = sorted(retired.intersection(earlier[folder]).difference(own))
        warning = file.merge(Path(folder), dict(entries[host] for host in own), retired)
        if warning:
            screen.warning(warning)
        if dropped:
            screen.display(text.printable(f"Dropped from the report: {', '.join(dropped)}"))
        for name in sorted(retired.intersection(own)):
            screen.warning(
                f"{name} is in profiling_retired_hosts, but stays in the report while runs include it."
            )
        screen.display(f"Report: {file.view_path(Path(folder), file.PAGE)}")
    for host, (state, facts) in hosts.items():
        if state.report_dir in folders and facts and state.observed and not state.replay_of:
            name = file_names.file_name(host) + ("" if entries[host].name == host else ".last")
            saved = saved_facts.Saved(host, facts, state.settings, state.measurements)
            saved_facts.save(Path(state.report_dir, "facts", f"{name}.json"), saved)
    return entries


def _entry(host: str, state: State, facts: Facts | None, now: Record, before: Record | None) -> Entry:
    """Name the host's entry. A replay, a dry run or a partial run gets a suffix, so it replaces nothing."""
    if state.replay_of:
        return Entry(state.replay_of + file.REPLAY, now)
    name = host
    if before:
        is_partial = (
            state.playbook == "doctor" and state.observed and not _covers(state, required(facts), before)
        )
        now = {**now, "complete": now["complete"] and not is_partial}
        if now["check_mode"] and not before["check_mode"]:
            name += file.DRY_RUN
        elif is_partial or not state.has_all_roles:
            name += file.PARTIAL
        now = record.with_history(before, now)
    fails = now["fails"] or ("new" in state.fail_on and record.has_new_problem(now))
    return Entry(name, {**now, "fails": fails})


def _covers(state: State, facts: Facts, before: Record) -> bool:
    """Whether this run examined every user and tool that the host's earlier entry holds."""
    tools = state.settings.get("profiling_tools", ())
    users = set(record.users_in(facts))
    has_users = users >= set(before["users"]) and len(users) >= before["user_count"]
    return has_users and set(tools) >= set(before["tools"])
