"""Simulate, guard, record and install: the order in which every package reaches a host."""

import contextlib
import re
from pathlib import Path
from typing import Any, Dict, Iterator, List, Sequence, Tuple, cast

from ..._common.errors import Failure, without_secrets
from ..changes.change_set import Changes
from ..packages import dpkg_repair, driver_guard, reverse_dependencies, source_files
from ..packages.manager import Change, Manager, Offer
from ..packages.versions import build_number
from ..readers import installed_packages, package_integrity
from ..readers.system import package_manager
from ..state.ledger import Entry, Ledger
from ..types.ledger import Details
from ..types.packages import Offered, Simulation
from ..undo import removal


def survey(manager: Manager, prefix: str, only: Sequence[str], patterns: Sequence[str]) -> List[Offered]:
    """The offers. Those asked for, or else each pattern's newest, say whether they could be installed."""
    offers = [offer for offer in manager.offers(prefix) if not only or offer.spec in only]
    matches = [[offer for offer in offers if re.fullmatch(pattern, offer.name)] for pattern in patterns]
    # One simulation takes a second or two, and NVIDIA offers dozens of releases.
    likeliest = [max(matching, key=_likelihood) for matching in matches if matching]
    return [
        {
            **cast(Offered, offer._asdict()),
            "simulation": trial(manager, [offer.spec]) if only or offer in likeliest else None,
        }
        for offer in offers
        if any(offer in matching for matching in matches)
    ]


def _likelihood(offer: Offer) -> Tuple[List[int], int]:
    """Of one version, the longest name is the versioned CLI package. A wrong guess costs one more survey."""
    return build_number(offer.version), len(offer.name)


def trial(manager: Manager, specs: Sequence[str]) -> Simulation:
    try:
        libraries = driver_guard.check(manager.simulate(specs), driver_guard.host_has_driver())
    except Failure as error:
        return {"refusal": without_secrets(str(error)), "cause": error.cause, "driver_libraries": []}
    return {"refusal": None, "cause": None, "driver_libraries": libraries}


def install(manager: Manager, specs: Sequence[str], changes: Changes) -> Dict[str, Any]:
    """An install that fails is taken back, with the source that was added for it."""
    if not changes.check_mode:
        _repair()
    known = {(entry["kind"], entry["name"]) for entry in changes.ledger.entries()}
    try:
        return _install(manager, specs, changes)
    except (Failure, OSError):
        added = [entry for entry in changes.ledger.entries() if (entry["kind"], entry["name"]) not in known]
        if not changes.check_mode:
            with contextlib.suppress(Failure, OSError):  # the first failure is the one to tell
                _repair()
                removal.undo(added, Changes(check_mode=False), manager.access.lock_timeout)
        raise


def _repair() -> None:
    if dpkg_repair.is_needed():
        dpkg_repair.repair()


def _install(manager: Manager, specs: Sequence[str], changes: Changes) -> Dict[str, Any]:
    steps = sorted(manager.simulate(specs), key=lambda step: step.name) if specs else []
    repairs = _damaged(specs, steps)
    driver_libraries = driver_guard.check([*steps, *repairs], driver_guard.host_has_driver())
    for path, content in manager.host_files().items() if steps or repairs else ():
        source_files.write(Path(path), content, changes)
    before = "".join(f"{step.name} {step.before}\n" for step in steps if step.before)
    if steps and changes.announce(
        "packages", before, "".join(f"{step.name} {step.after}\n" for step in steps)
    ):
        changes.ledger.record(*_entries(manager, steps, specs, changes))
        with _claims_recorded(manager, steps, changes.ledger):
            manager.install(specs, changes.ledger)
    if repairs and changes.announce(
        "repairs", "", "".join(f"{step.name} {step.after}\n" for step in repairs)
    ):
        manager.reinstall(repairs, changes.ledger)
    return {"packages": [step._asdict() for step in (*steps, *repairs)], "driver_libraries": driver_libraries}


def _damaged(specs: Sequence[str], steps: Sequence[Change]) -> List[Change]:
    """Of the packages that are asked for and installed already, those whose programs are damaged."""
    manager = package_manager()
    present = installed_packages.packages(manager)
    versions = {name.partition(":")[0]: package.version for name, package in present.items()}
    asked = [
        name
        for name, version in versions.items()
        if any(spec == name or spec.startswith((f"{name}=", f"{name}-{version}")) for spec in specs)
    ]
    asked += [f"{name}-target" for name in asked]  # Debian's half of Nsight
    untouched = [name for name in asked if name in versions and name not in (step.name for step in steps)]
    return [
        Change(name, versions[name], versions[name])
        for name in untouched
        if package_integrity.of_package(manager, name)
    ]


def _entries(manager: Manager, steps: List[Change], specs: Sequence[str], changes: Changes) -> List[Entry]:
    known = {entry["name"] for entry in changes.ledger.entries(manager.ledger_kind)}
    states = installed_packages.dpkg_states() if package_manager() == "apt" else {}

    def details(step: Change) -> Details:
        # A spec is a name with or without a version, or else says what a package must provide.
        is_named = any(re.match(rf"{re.escape(step.name)}($|=|-\d)", spec) for spec in specs)
        found = {
            "dependency": not is_named and not any("(" in spec for spec in specs),
            # Somebody removed it once and kept its settings, which a purge would delete.
            "had_settings": states.get(step.name) == "config-files",
        }
        first = cast(
            Details, {name: True for name, holds in found.items() if holds and step.name not in known}
        )
        if manager.ledger_kind != "package" or step.before is not None:
            return first
        # The mark that the package manager is about to give it, in case the run is cut off.
        automatic = found["dependency"] or package_manager() == "apt"
        return {**first, "automatic": automatic, "named": is_named, "work_folder": manager.folder.name}

    return [Entry(manager.ledger_kind, *step, details(step)) for step in steps]


@contextlib.contextmanager
def _claims_recorded(manager: Manager, steps: List[Change], ledger: Ledger) -> Iterator[None]:
    """Who wants each package as the install leaves it. Removal spares one that gains a claim later."""
    if manager.ledger_kind != "package":
        yield
        return
    marked_before = reverse_dependencies.asked_for(manager.folder)
    yield
    marked, wanted_by = (
        reverse_dependencies.asked_for(manager.folder),
        reverse_dependencies.wanted_by(reverse_dependencies.relations()),
    )
    new = {step.name for step in steps if step.before is None}
    ours = {entry["name"]: entry["after"] for entry in ledger.entries("package")}

    def details(name: str) -> Details:
        others: Details = {"wanted_by": sorted(wanted_by.get(name, set()) - set(ours))} if name in new else {}
        return {"automatic": name not in marked, **others}

    touched = new | (marked - marked_before)
    ledger.record(
        *(Entry("package", name, None, ours[name], details(name)) for name in ours if name in touched)
    )
