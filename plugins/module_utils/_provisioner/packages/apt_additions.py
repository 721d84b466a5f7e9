"""Enable archive components (such as non-free) or a foreign architecture in a copy of apt's sources.

Components come with a pin, so that they cannot replace the host's GPU driver.
"""

from typing import Dict, List, Optional, Sequence, Tuple

from ..readers import installed_packages
from . import apt_sources, driver_guard
from .apt_sources import Entry, same_repository, stanza
from .apt_state import AptState, Index
from .own_sources import ARCHITECTURES_LIST, COMPONENTS_LIST, HEADER

DISTRIBUTION_ORIGINS = ("Debian", "Ubuntu")


def _indexes_of(entry: Entry, indexes: List[Index]) -> List[Index]:
    return [
        index
        for index in indexes
        if same_repository(index.repo_uri, entry.uri) and index.release == entry.suite
    ]


def _distribution_entries(state: AptState, indexes: List[Index]) -> List[Entry]:
    """Find the distribution's own source for each suite, by its signed Origin: a mirror has any address."""
    by_suite: Dict[str, Entry] = {}
    for entry in apt_sources.entries(state.lists):
        origins = {index.origin for index in _indexes_of(entry, indexes)}
        if "main" in entry.components and origins & set(DISTRIBUTION_ORIGINS):
            by_suite.setdefault(entry.suite, entry)
    return list(by_suite.values())


def _append(state: AptState, name: str, text: str) -> None:
    state.lists[name] = state.lists.get(name, HEADER + "\n") + "\n" + text


def _distribution_indexes(entries: Sequence[Entry], indexes: List[Index]) -> List[Index]:
    """Find the entries' indexes that the distribution signed. A third party may use the same names."""
    return [
        index
        for entry in entries
        for index in _indexes_of(entry, indexes)
        if index.origin in DISTRIBUTION_ORIGINS and index.component in entry.components
    ]


def add_components(state: AptState, components: Sequence[str]) -> Tuple[List[str], str]:
    """Enable the components that the host lacks. Return all that our list enables, and the pin's text."""
    lists_before, listed, indexes = dict(state.lists), apt_sources.entries(state.lists), state.indexes()
    for entry in _distribution_entries(state, indexes):
        enabled = {
            component
            for other in listed
            if other.suite == entry.suite
            and (same_repository(other.uri, entry.uri) or _distribution_indexes([other], indexes))
            for component in other.components
        }
        missing = [component for component in components if component not in enabled]
        if missing:
            # apt refuses to run when two entries for one suite differ in Signed-By and the like.
            _append(state, COMPONENTS_LIST, stanza(entry.uri, entry.suite, missing, entry.options))
    if state.lists != lists_before:
        state.update()
        listed, indexes = apt_sources.entries(state.lists), state.indexes()
    ours = _distribution_indexes([entry for entry in listed if entry.file == COMPONENTS_LIST], indexes)
    hosts = _distribution_indexes([entry for entry in listed if entry.file != COMPONENTS_LIST], indexes)
    return list(dict.fromkeys(index.component for index in ours)), _driver_pin(state, ours, hosts)


def _driver_pin(state: AptState, ours: Sequence[Index], hosts: Sequence[Index]) -> str:
    """Return apt preferences that forbid the installed driver's packages from the indexes that we enable.

    A component from which the host takes its driver already is not pinned in any suite: apt would refuse
    that version from every suite that has it.
    """
    if not ours or not driver_guard.host_has_driver():
        return ""
    installed = driver_guard.driver_packages(installed_packages.packages("apt"))
    names = [name.partition(":")[0] for name in installed]
    if not names:
        return ""
    listing = state.output_of("apt-cache", "madison", *names)
    offering = {line.rpartition("|")[2].strip() for line in listing.splitlines()}
    exempt = {index.component for index in hosts if index.description in offering}
    releases = sorted({_release(index) for index in ours if index.component not in exempt})
    pins = [f"Package: {' '.join(names)}\nPin: release {release}\nPin-Priority: -1\n" for release in releases]
    header = f"{HEADER} Keeps the installed GPU driver from being replaced.\n\n"
    return header + "\n".join(pins) if pins else ""


def _release(index: Index) -> str:
    """Name an index's release as apt_preferences(5) does."""
    # Debian's Suite moves on from stable to oldstable, and all of Ubuntu's suites share one Codename.
    suite = f"a={index.suite}" if index.release == index.suite else f"n={index.codename}"
    return f"o={index.origin},{suite},c={index.component}"


def add_architecture(state: AptState, arch: str, server: Optional[str]) -> None:
    """Make a foreign architecture's packages available, from ``server`` if the host's mirror lacks them."""
    entries = _distribution_entries(state, state.indexes())
    if arch not in state.architectures:
        state.architectures.append(arch)
        state.update()
    lists_before = dict(state.lists)
    _exclude_where_missing(state, arch)
    served = {
        index.release
        for index in state.indexes()
        if index.architecture == arch and index.origin in DISTRIBUTION_ORIGINS
    }
    for entry in entries:
        if entry.suite not in served:
            options = {
                name: value for name, value in entry.options.items() if not name.startswith("architectures")
            }
            # Every entry implies "all", and apt warns of an index that two entries name.
            options.update({"architectures": arch, "architectures-remove": "all"})
            _append(state, ARCHITECTURES_LIST, stanza(server or entry.uri, entry.suite, ["main"], options))
    if state.lists != lists_before:
        state.update()


def _exclude_where_missing(state: AptState, arch: str) -> None:
    """Exclude the architecture from each source that lacks it, as Ubuntu's 404 would fail ``apt update``."""
    failed = [
        line.split()[3] for line in state.failures if f"/binary-{arch}/" in line and "Failed to fetch" in line
    ]
    refusing = {
        (entry.file, entry.line): entry
        for entry in apt_sources.entries(state.lists)
        if any(same_repository(url.rpartition("/dists/")[0], entry.uri) for url in failed)
    }
    # From the bottom up, as an edit can move the lines below it.
    for _place, entry in sorted(refusing.items(), reverse=True):
        state.lists[entry.file] = apt_sources.without_architecture(state.lists[entry.file], entry, arch)
