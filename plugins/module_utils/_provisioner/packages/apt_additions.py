"""The source lists that bring a repository, components or a foreign architecture to an apt state."""

from typing import Dict, List, Optional, Sequence

from . import apt_pins, apt_sources
from .apt_sources import Entry, same_repository, stanza
from .apt_state import AptState, Index
from .own_sources import ARCHITECTURES_LIST, COMPONENTS_LIST, HEADER

DISTRIBUTION_ORIGINS = ("Debian", "Ubuntu")


def _loaded(entry: Entry, indexes: List[Index]) -> List[Index]:
    return [
        index
        for index in indexes
        if same_repository(index["repo_uri"], entry.uri) and index["release"] == entry.suite
    ]


def _distribution_entries(state: AptState, indexes: List[Index]) -> List[Entry]:
    """Known by the Origin of their signed Release files, as a mirror can have any address."""
    by_suite: Dict[str, Entry] = {}
    for entry in apt_sources.entries(state.lists):
        origins = {index["origin"] for index in _loaded(entry, indexes)}
        if "main" in entry.components and origins & set(DISTRIBUTION_ORIGINS):
            by_suite.setdefault(entry.suite, entry)
    return list(by_suite.values())


def _append(state: AptState, name: str, text: str) -> None:
    state.lists[name] = state.lists.get(name, HEADER + "\n") + "\n" + text


def _distribution_indexes(entries: Sequence[Entry], indexes: List[Index]) -> List[Index]:
    """A third party may name its suite and its components as the distribution does."""
    return [
        index
        for entry in entries
        for index in _loaded(entry, indexes)
        if index["origin"] in DISTRIBUTION_ORIGINS and index["component"] in entry.components
    ]


def add_components(state: AptState, components: Sequence[str]) -> apt_pins.Releases:
    """Enable those that the distribution's sources lack, and return all that our list then enables."""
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
    return apt_pins.releases_to_pin(state, ours, hosts)


def driver_pin(added: apt_pins.Releases) -> str:
    return apt_pins.preferences([release for releases in added.values() for release in releases])


def add_architecture(state: AptState, arch: str, server: Optional[str]) -> None:
    """``server`` is where the distribution keeps that architecture if its usual mirror does not."""
    entries = _distribution_entries(state, state.indexes())
    if arch not in state.architectures:
        state.architectures.append(arch)
        state.update()
    lists_before = dict(state.lists)
    _stop_asking_those_without(state, arch)
    served = {
        index["release"]
        for index in state.indexes()
        if index["architecture"] == arch and index["origin"] in DISTRIBUTION_ORIGINS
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


def _stop_asking_those_without(state: AptState, arch: str) -> None:
    """Ubuntu's servers announce architectures that they do not hold, and their 404 fails ``apt update``."""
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
