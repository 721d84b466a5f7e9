"""Simulate, guard, record and install: the order in which every package reaches a host."""

from pathlib import Path
from typing import Any, Dict, List, Sequence

from .._changes import Changes
from .._errors import Failure, without_credentials
from .._state.ledger import Entry
from . import guard
from .manager import Manager, Offer

# One simulation takes a second or two, and NVIDIA offers dozens of releases.
MOST_SIMULATED = 3


def survey(manager: Manager, prefix: str, only: Sequence[str]) -> List[Dict[str, Any]]:
    """The offers. When there are few, each says whether it could be installed."""
    offers = [offer for offer in manager.offers(prefix) if not only or offer.spec in only]
    simulated = len(offers) <= MOST_SIMULATED
    return [
        {**offer._asdict(), "simulation": _trial(manager, offer) if simulated else None} for offer in offers
    ]


def _trial(manager: Manager, offer: Offer) -> Dict[str, Any]:
    try:
        libraries = guard.check(manager.simulate([offer.spec]), guard.host_has_driver())
    except Failure as error:
        return {"refusal": without_credentials(str(error)), "cause": error.cause, "driver_libraries": []}
    return {"refusal": None, "cause": None, "driver_libraries": libraries}


def install(manager: Manager, specs: Sequence[str], changes: Changes) -> Dict[str, Any]:
    steps = sorted(manager.simulate(specs), key=lambda step: step.name)
    driver_libraries = guard.check(steps, guard.host_has_driver())
    if steps:
        for path, content in manager.host_files().items():
            changes.write_file(Path(path), content)
        before = "".join(f"{step.name} {step.before}\n" for step in steps if step.before)
        if changes.announce("packages", before, "".join(f"{step.name} {step.after}\n" for step in steps)):
            changes.ledger.record(*(Entry(manager.ledger_kind, *step) for step in steps))
            manager.install(specs, changes.ledger)
    return {"packages": [step._asdict() for step in steps], "driver_libraries": driver_libraries}
