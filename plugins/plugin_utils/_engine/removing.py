"""Undo what set-up did on a host, wholly or for dropped users and tools."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...module_utils._host import counters
from ...module_utils._words import some_of
from .._rules.findings import Finding
from .run import Run


def remove_all(run: Run) -> dict[str, Any]:
    result = run.remote.first_call("undo", {"lock_timeout": run.settings.lock_timeout})
    run.state.add(_findings(result))
    run.state.applied = True
    return _noted(run, result)


def take_back(run: Run) -> dict[str, Any]:
    arguments = {"only": run.state.plan["take_back"]["entries"], "lock_timeout": run.settings.lock_timeout}
    result = run.remote.call("undo", arguments)
    # A dependency that another tool still needs is no news.
    spare = {entry["name"] for entry in run.facts["ledger"]["list"] if entry.get("dependency")}
    result["kept"] = [kept for kept in result["kept"] if kept["failed"] or kept["name"] not in spare]
    run.state.unmet = [*run.state.unmet, *map(asdict, _findings(result))]
    run.state.took_back = True
    outcome = _noted(run, result)
    run.look_again()
    run.note_changes()
    return outcome


def _noted(run: Run, result: Mapping[str, Any]) -> dict[str, Any]:
    run.state.changes = [
        *({"id": "undone", "change": words} for words in result["undone"]),
        *run.state.changes,
    ]
    return {"changed": result["changed"], "diff": result["diff"]}


def _findings(result: Mapping[str, Any]) -> list[Finding]:
    names_by_reason: dict[tuple[bool, str, str], list[str]] = {}
    for kept in result["kept"]:
        names_by_reason.setdefault((kept["failed"], kept["kind"], kept["reason"]), []).append(kept["name"])
    found = [_kept(*key, names) for key, names in names_by_reason.items()]
    if f"remove {counters.OPTION_FILE}" in result["undone"]:
        evidence = "A driver that is loaded keeps the counters' option that it was loaded with."
        found.append(Finding("counters_await_reboot", evidence, "Reboot."))
    return found


def _kept(failed: bool, kind: str, reason: str, names: Sequence[str]) -> Finding:
    what = f"The {kind.replace('_', ' ')}{'s' * (len(names) > 1)} {some_of(names)}"
    if failed:
        return Finding(
            "removal_failed", f"{what} could not be undone: {reason}", "Mend that, then run it again."
        )
    remedy = "None is needed if you want it. Otherwise undo it by hand, or clear the cause and run it again."
    return Finding("left_in_place", f"{what} {'stay. For each,' if names[1:] else 'stays:'} {reason}", remedy)
