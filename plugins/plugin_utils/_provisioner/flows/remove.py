"""Undo what set-up did on a host: all of it, or only what it gave to users and tools no longer listed.

The module ``undo`` does the work, from the host's ledger of changes. What stays becomes a finding here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import cast

from ....module_utils._provisioner.name_lists import short_list
from ....module_utils._provisioner.readers import counters
from ....module_utils._provisioner.types.ledger import Undone
from ..._common.findings import Finding
from ..engine.remote import Result
from ..engine.run import Run, first_step
from . import shared_folder


@first_step("remove")
def remove_all(run: Run) -> Result:
    results = [undo(run), *_empty_shared_folder(run)]
    run.state.conclude(applied=True)
    return {
        "changed": any(one["changed"] for one in results),
        "diff": [part for one in results for part in one["diff"]],
    }


def _empty_shared_folder(run: Run) -> list[Result]:
    if not run.settings.install_dir:
        return []
    if others := run.play.left_out_with("profiling_install_dir"):
        evidence = f"{run.settings.install_dir} stays, as {short_list(others)} may use it too."
        remedy = "To empty it, run removal on all the hosts that have this profiling_install_dir."
        run.state.add([Finding("left_in_place", evidence, remedy)])
        return []
    return [_reported(run, shared_folder.call(run, {"state": "absent"}))]


def undo(run: Run, only: Sequence[str] | None = None, unmentioned: Collection[str] = ()) -> Result:
    """Undo all ledger entries, or ``only`` some. What stays is reported, unless it is ``unmentioned``."""
    result = run.call("undo", {"only": only, "lock_timeout": run.settings.lock_timeout})
    return _reported(run, result, unmentioned)


def _reported(run: Run, result: Result, unmentioned: Collection[str] = ()) -> Result:
    undone = cast(Undone, result)
    names_by_reason: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for kept in undone["kept"]:
        if kept["failed"] or kept["name"] not in unmentioned:
            names_by_reason[kept["kind"], kept["reason"], kept["failed"]].append(kept["name"])
    found = [
        _not_undone(kind, names, reason, failed=failed)
        for (kind, reason, failed), names in names_by_reason.items()
    ]
    if f"file {counters.OPTION_FILE}" in undone["entries"]:
        evidence = "A driver that is loaded keeps the counters' option that it was loaded with."
        found.append(Finding("counters_await_reboot", evidence, "Reboot."))
    run.state.add(found, keep=True)
    run.state.note_done(undone["undone"], took_back=True)
    return {"changed": result["changed"], "diff": result["diff"]}


def _not_undone(kind: str, names: Sequence[str], reason: str, *, failed: bool) -> Finding:
    plural, stays = ("s", "stay, each for this reason") if len(names) > 1 else ("", "stays")
    what = f"The {kind.replace('_', ' ')}{plural} {short_list(names)}"
    if failed:
        remedy = "Fix the cause, then run removal again."
        return Finding("step_failed", f"{what} could not be undone: {reason}", remedy)
    remedy = "Nothing needs doing. Once that reason no longer holds, another removal takes the rest away."
    return Finding("left_in_place", f"{what} {stays}: {reason}", remedy)
