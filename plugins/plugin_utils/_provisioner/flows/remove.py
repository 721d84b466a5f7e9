"""Undo what set-up did on a host, wholly or for dropped users and tools."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import cast

from ....module_utils._provisioner.name_lists import some_of
from ....module_utils._provisioner.readers import counters
from ....module_utils._provisioner.types.ledger import Undone
from ..._common.findings import Finding
from ..engine.remote import Result
from ..engine.run import Run, begins


@begins("remove")
def remove_all(run: Run) -> Result:
    result = undo(run)
    run.state.conclude(applied=True)
    return result


def undo(run: Run, only: Sequence[str] | None = None, unmentioned: Collection[str] = ()) -> Result:
    """Undo all entries, or ``only`` some. What stays becomes a finding unless it is ``unmentioned``."""
    result = run.call("undo", {"only": only, "lock_timeout": run.settings.lock_timeout})
    undone = cast(Undone, result)
    names_by_reason: dict[tuple[bool, str, str], list[str]] = {}
    for kept in undone["kept"]:
        if kept["failed"] or kept["name"] not in unmentioned:
            names_by_reason.setdefault((kept["failed"], kept["kind"], kept["reason"]), []).append(
                kept["name"]
            )
    found = [_kept(*key, names) for key, names in names_by_reason.items()]
    if f"file {counters.OPTION_FILE}" in undone["entries"]:
        evidence = "A driver that is loaded keeps the counters' option that it was loaded with."
        found.append(Finding("counters_await_reboot", evidence, "Reboot."))
    run.state.add(found, lasting=True)
    run.state.note_done(undone["undone"], took_back=True)
    return {"changed": result["changed"], "diff": result["diff"]}


def _kept(failed: bool, kind: str, reason: str, names: Sequence[str]) -> Finding:
    what = f"The {kind.replace('_', ' ')}{'s' * (len(names) > 1)} {some_of(names)}"
    if failed:
        return Finding(
            "removal_failed",
            f"{what} could not be undone: {reason}",
            "Fix the cause, then run removal again.",
        )
    remedy = "Nothing needs doing. Once that reason no longer holds, another removal takes the rest away."
    return Finding(
        "left_in_place", f"{what} {'stay, each for this reason:' if names[1:] else 'stays:'} {reason}", remedy
    )
