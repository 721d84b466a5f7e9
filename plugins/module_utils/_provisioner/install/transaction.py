"""Install packages safely: simulate, refuse what would touch the GPU driver, record, and then install.

The record is the host's ledger, the list of changes that a failed install or a later removal undoes.
"""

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


def list_offers(manager: Manager, prefix: str, only: Sequence[str], patterns: Sequence[str]) -> List[Offered]:
    """List the packages on offer. Simulate installing those in ``only``, or else each pattern's newest."""
    offers = [offer for offer in manager.offers(prefix) if not only or offer.spec in only]
    matches = [[offer for offer in offers if re.fullmatch(pattern, offer.name)] for pattern in patterns]
    # One simulation takes a second or two, and NVIDIA offers dozens of releases.
    newest = [max(matching, key=_newness) for matching in matches if matching]
    return [
        {
            **cast(Offered, offer._asdict()),
            "simulation": dry_run(manager, [offer.spec]) if only or offer in newest else None,
        }
        for offer in offers
        if any(offer in matching for matching in matches)
    ]


def _newness(offer: Offer) -> Tuple[List[int], int]:
    """Rank by version, then by length of name, as the longest is the versioned CLI package."""
    return build_number(offer.version), len(offer.name)


def dry_run(manager: Manager, specs: Sequence[str]) -> Simulation:
    """Simulate an install, and say why it would be refused, if it would."""
    try:
        libraries = driver_guard.check(manager.simulate(specs), has_driver=driver_guard.host_has_driver())
    except Failure as error:
        return {"refusal": without_secrets(str(error)), "cause": error.cause, "driver_libraries": []}
    return {"refusal": None, "cause": None, "driver_libraries": libraries}


def install(manager: Manager, specs: Sequence[str], changes: Changes) -> Dict[str, Any]:
    """Install the packages, and reinstall damaged ones. A failure undoes all, the added source too."""
    if not changes.check_mode:
        _repair_dpkg()
    known = {(entry["kind"], entry["name"]) for entry in changes.ledger.entries()}
    try:
        return _install(manager, specs, changes)
    except (Failure, OSError):
        added = [entry for entry in changes.ledger.entries() if (entry["kind"], entry["name"]) not in known]
        if not changes.check_mode:
            with contextlib.suppress(Failure, OSError):  # the first failure is the one to tell
                _repair_dpkg()
                removal.undo(added, Changes(check_mode=False), manager.access.lock_timeout)
        raise


def _repair_dpkg() -> None:
    if dpkg_repair.is_needed():
        dpkg_repair.repair()


def _install(manager: Manager, specs: Sequence[str], changes: Changes) -> Dict[str, Any]:
    steps = sorted(manager.simulate(specs), key=lambda step: step.name) if specs else []
    repairs = _damaged(specs, steps)
    driver_libraries = driver_guard.check([*steps, *repairs], has_driver=driver_guard.host_has_driver())
    if steps or repairs:
        for path, content in manager.host_files.items():
            source_files.write(Path(path), content, changes)
    before = "".join(f"{step.name} {step.before}\n" for step in steps if step.before)
    if steps and changes.announce("packages", before, _listed(steps)):
        changes.ledger.record(*_entries(manager, steps, specs, changes.ledger))
        if manager.ledger_kind == "package":
            _install_and_record_marks(manager, steps, specs, changes.ledger)
        else:
            manager.install(specs, changes.ledger)
    if repairs and changes.announce("repairs", "", _listed(repairs)):
        manager.reinstall(repairs, changes.ledger)
    return {"packages": [step._asdict() for step in (*steps, *repairs)], "driver_libraries": driver_libraries}


def _listed(steps: Sequence[Change]) -> str:
    return "".join(f"{step.name} {step.after}\n" for step in steps)


def _damaged(specs: Sequence[str], steps: Sequence[Change]) -> List[Change]:
    """Find the packages that are asked for and installed already, but whose programs are damaged."""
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


def _entries(manager: Manager, steps: List[Change], specs: Sequence[str], ledger: Ledger) -> Iterator[Entry]:
    """Make each step's ledger entry, with what a later removal must know of the package."""
    known = {entry["name"] for entry in ledger.entries(manager.ledger_kind)}
    is_apt = package_manager() == "apt"
    states = installed_packages.dpkg_states() if is_apt else {}
    for step in steps:
        # A spec is a name with or without a version, or else says what a package must provide.
        is_named = any(re.match(rf"{re.escape(step.name)}($|=|-\d)", spec) for spec in specs)
        is_dependency = not is_named and not any("(" in spec for spec in specs)
        details: Details = {}
        if manager.ledger_kind == "package" and step.before is None:
            # The mark that the package manager is about to give it, in case the run is cut off.
            details = {
                "automatic": is_dependency or is_apt,
                "named": is_named,
                "work_folder": manager.folder.name,
            }
        if step.name not in known and is_dependency:
            details["dependency"] = True
        if step.name not in known and states.get(step.name) == "config-files":
            details["had_settings"] = True
        yield Entry(manager.ledger_kind, *step, details)


def _install_and_record_marks(
    manager: Manager, steps: List[Change], specs: Sequence[str], ledger: Ledger
) -> None:
    """Install, then record each package's manual mark and its users: removal spares one that gains either."""
    marked_before = reverse_dependencies.marked_manual(manager.folder)
    manager.install(specs, ledger)
    marked = reverse_dependencies.marked_manual(manager.folder)
    wanted_by = reverse_dependencies.wanted_by(reverse_dependencies.relations())
    new = {step.name for step in steps if step.before is None}
    ours = {entry["name"]: entry["after"] for entry in ledger.entries("package")}

    def details(name: str) -> Details:
        others: Details = {"wanted_by": sorted(wanted_by.get(name, set()) - set(ours))} if name in new else {}
        return {"automatic": name not in marked, **others}

    touched = new | (marked - marked_before)
    ledger.record(*(Entry("package", name, None, ours[name], details(name)) for name in touched & set(ours)))
