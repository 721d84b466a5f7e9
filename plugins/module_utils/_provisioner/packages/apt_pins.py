"""Keep the components that we enable from replacing the host's GPU driver, and freeze nothing else."""

from typing import Dict, List, Sequence

from ..readers import installed_packages
from . import driver_guard
from .apt_state import AptState, Index
from .own_sources import HEADER

Releases = Dict[str, List[str]]  # by component, where to pin it, as apt_preferences(5) names a release


def releases_to_pin(state: AptState, ours: Sequence[Index], hosts: Sequence[Index]) -> Releases:
    """``ours`` and ``hosts`` are the distribution's indexes, by whose list enables them.

    A component from which the host takes its driver already is not pinned in any suite: apt would refuse
    that version from every suite that has it.
    """
    names = _driver_packages()
    listing = state.output_of("apt-cache", "madison", *names) if names and ours else ""
    offering = {line.rpartition("|")[2].strip() for line in listing.splitlines()}
    exempt = {index["component"] for index in hosts if index["description"] in offering}
    releases: Releases = {index["component"]: [] for index in ours}
    for component, release in sorted({(index["component"], _release(index)) for index in ours}):
        if component not in exempt:
            releases[component].append(release)
    return releases


def _release(index: Index) -> str:
    """Debian's Suite moves on from stable to oldstable, and all of Ubuntu's suites share one Codename."""
    suite = f"a={index['suite']}" if index["release"] == index["suite"] else f"n={index['codename']}"
    return f"o={index['origin']},{suite},c={index['component']}"


def preferences(releases: Sequence[str]) -> str:
    """Empty when there is nothing to guard."""
    names = " ".join(_driver_packages()) if releases else ""
    pins = [f"Package: {names}\nPin: release {release}\nPin-Priority: -1\n" for release in releases]
    return (
        f"{HEADER} Keeps the installed GPU driver from being replaced.\n\n" + "\n".join(pins) if names else ""
    )


def _driver_packages() -> List[str]:
    names = (
        driver_guard.driver_packages(installed_packages.packages("apt"))
        if driver_guard.host_has_driver()
        else []
    )
    return [name.partition(":")[0] for name in names]
