"""Remove the packages that we added and nothing else needs, and the keys and architectures with them."""

import contextlib
import re
from functools import partial
from pathlib import Path
from typing import Callable, Dict, Iterator, List, Optional, Sequence, Set

from ..._common import commands
from ..._common.errors import Failure
from ..packages import driver_guard
from ..packages.apt import parse_simulation
from ..packages.apt_state import AptState
from ..packages.dpkg_repair import standard_folders_kept
from ..packages.manager import INSTALL_SECONDS, QUERY_SECONDS, Access
from ..readers import installed_packages
from ..readers.system import package_manager
from ..state.ledger import Ledger
from ..state.store import write_atomically
from ..types.ledger import Record
from . import adopted
from .step import Gone, Stays, Step

# A foreign libgcc is marked as protected. Only what we added is ever named.
REMOVE = ("--yes", "--allow-remove-essential")
APT_MARKS = Path("/var/lib/apt/extended_states")


class Packages:
    """They are judged together, as each can go only with all that needs it."""

    def __init__(self, entries: Sequence[Record], folder: Path, lock_timeout: int) -> None:
        manager = package_manager()
        self._apt = AptState(folder, Access(lock_timeout=lock_timeout), False) if manager == "apt" else None
        self._spared = {entry["name"] for entry in entries if entry.get("details", {}).get("had_settings")}
        described = installed_packages.packages(manager)
        states = installed_packages.dpkg_states() if self._apt else dict.fromkeys(described, "installed")
        present = [entry for entry in entries if self._is_present(entry, states, described)]
        self.reasons = _reasons_to_stay(present, described, adopted.by_name(present, folder))  # by name
        self.going = self._spare_the_wanted([entry for entry in present if entry["before"] is None])

    def _spare_the_wanted(self, added: Sequence[Record]) -> List[str]:
        """Gives the rest. One that stays keeps what it needs and recommends in turn."""
        wanted_by = adopted.by_packages(added)
        ours = {entry["name"] for entry in Ledger().entries("package") if entry["before"] is None}
        going = {entry["name"] for entry in added}
        while True:
            self.reasons.update(needed_by_others(going - set(self.reasons), self._dependents))
            going -= set(self.reasons)
            wishes = {name: wanted_by.get(name, set()) - (ours - set(self.reasons)) for name in going}
            if not any(wishes.values()):
                return sorted(going)
            self.reasons.update({name: f"{min(by)} makes use of it" for name, by in wishes.items() if by})

    def _is_present(
        self, entry: Record, states: Dict[str, str], described: Dict[str, installed_packages.Package]
    ) -> bool:
        name = entry["name"]
        if entry["before"] is not None:
            now = _described(name, described)
            return bool(now and now.version != entry["before"])
        state = states.get(name, "not-installed")
        return state != "not-installed" and not (state == "config-files" and name in self._spared)

    def _dependents(self, names: Set[str]) -> Set[str]:
        if self._apt:
            said = self._apt.output_of("apt-get", "--simulate", *REMOVE, "remove", *sorted(names))
            return {step.name for step in parse_simulation(said)} - names
        refusal = commands.run(["rpm", "--erase", "--test", *_with_arch(names)], QUERY_SECONDS)
        needing = re.findall(r"is needed by \(installed\) (\S+)-[^-]+-[^-]+\.(\w+)$", refusal.stderr, re.M)
        if refusal.status != 0 and not needing:
            raise Failure(f"rpm: {refusal.problem}")
        return {
            installed_packages.rpm_name(name, arch, installed_packages.rpm_architecture())
            for name, arch in needing
        }

    def paths(self) -> List[str]:
        """The files and folders that go with them."""
        if not self._apt:
            listed = commands.output_of(
                ["rpm", "--query", "--list", *_with_arch(set(self.going))]
            ).splitlines()
            return [*listed, *map(str, _parents_in_opt(listed))]
        spared = self._spared | _with_edited_settings(self.going)

        def listing(names: Set[str]) -> List[str]:
            return commands.run(["dpkg-query", "--listfiles", *sorted(names)]).stdout.splitlines()

        settings = {path for path in listing(spared) if path.startswith("/etc/")} if spared else set()
        return [path for path in listing(set(self.going)) if path.startswith("/") and path not in settings]

    @standard_folders_kept()
    def remove(self) -> None:
        if not self._apt:
            _erase_rpms(_with_arch(set(self.going)))
            return
        spared = self._spared | _with_edited_settings(self.going)
        with _marks_kept_until_done(self._apt.folder) as option:
            apt_get = partial(self._apt.output_of, "apt-get", option, *REMOVE, timeout=INSTALL_SECONDS)
            if spared & set(self.going):
                apt_get("remove", *self.going)
            states = installed_packages.dpkg_states()
            apt_get("purge", *(name for name in self.going if name not in spared and name in states))


@contextlib.contextmanager
def _marks_kept_until_done(folder: Path) -> Iterator[str]:
    """apt drops a package's "automatic" mark before dpkg runs. If cut off, all would look asked for."""
    copy, marks = folder / APT_MARKS.name, APT_MARKS.read_bytes() if APT_MARKS.exists() else b""
    copy.write_bytes(marks)
    yield f"-oDir::State::extended_states={copy}"
    if marks and APT_MARKS.read_bytes() == marks:
        write_atomically(APT_MARKS, copy.read_bytes(), 0o644)


def _erase_rpms(names: List[str]) -> None:
    """rpm itself keeps an edited configuration file, as .rpmsave. Unlike dpkg, it leaves empty parents."""
    paths = commands.output_of(["rpm", "--query", "--list", *names]).splitlines()
    commands.output_of(["rpm", "--erase", *names], INSTALL_SECONDS)
    for parent in _parents_in_opt(paths):
        with contextlib.suppress(OSError):  # gone already, or in use
            parent.rmdir()


def _parents_in_opt(paths: Sequence[str]) -> List[Path]:
    parents = {parent for path in paths for parent in Path(path).parents if str(parent).startswith("/opt/")}
    return sorted(parents, reverse=True)


def _described(
    name: str, described: Dict[str, installed_packages.Package]
) -> Optional[installed_packages.Package]:
    """dpkg names some native packages with their architecture, and apt none."""
    native = f"{name}:{installed_packages.dpkg_architecture()}" if package_manager() == "apt" else name
    return described.get(name) or described.get(native)


def _with_arch(names: Set[str]) -> List[str]:
    """To rpm, a bare name stands for that package of every architecture."""
    native = installed_packages.rpm_architecture()
    listing = commands.output_of(["rpm", "--query", "--queryformat", "%{NAME} %{ARCH}\n", *sorted(names)])
    rows = [line.split() for line in listing.splitlines()]
    return [
        f"{name}.{arch}" for name, arch in rows if installed_packages.rpm_name(name, arch, native) in names
    ]


def _reasons_to_stay(
    entries: Sequence[Record], described: Dict[str, installed_packages.Package], asked_for: Dict[str, str]
) -> Dict[str, str]:
    names = [entry["name"] for entry in entries]
    of_the_driver = driver_guard.driver_packages(names) if driver_guard.host_has_driver() else []
    reasons = {}
    for entry in entries:
        name, now = entry["name"], _described(entry["name"], described)
        if entry["before"] is not None:
            reasons[name] = f"it was there before, at {entry['before']}, and a downgrade is yours to decide"
        elif now and now.held:
            reasons[name] = "it is held"
        elif name in of_the_driver:
            reasons[name] = "the host has a GPU driver now, and this is a part of one"
        elif now and name in asked_for:
            reasons[name] = asked_for[name]
    return reasons


def needed_by_others(candidates: Set[str], dependents: Callable[[Set[str]], Set[str]]) -> Dict[str, str]:
    """Why each must stay. ``dependents`` gives the other packages that would break without some."""
    reasons: Dict[str, str] = {}
    going = set(candidates)
    each: Dict[str, Set[str]] = {}
    while going:
        others = dependents(going)
        if not others:
            break
        each = each or {name: dependents({name}) for name in sorted(going)}
        # One that needs either of two of ours shows in neither's own list. Then all stay.
        needed = {name: each[name] - going for name in going if each[name] - going}
        for name, needing in (needed or dict.fromkeys(going, others)).items():
            reasons[name] = f"{min(needing)} needs it"
        going -= set(reasons)
    return reasons


def _with_edited_settings(names: Sequence[str]) -> Set[str]:
    listing = commands.run(["dpkg-query", "--show", "--showformat", "${Conffiles}\n", *names]).stdout
    shipped = re.findall(r"^ (/.+) ([0-9a-f]{32})", listing, re.MULTILINE)
    sums = commands.run(["md5sum", "--", *(path for path, _sum in shipped)]).stdout if shipped else ""
    edited = [
        path for path, checksum in shipped if Path(path).exists() and f"{checksum}  {path}\n" not in sums
    ]
    owners = set(installed_packages.owners("apt", edited).values())
    return {name for name in names if name.partition(":")[0] in owners}


def architecture(entry: Record, gone: Gone) -> Optional[Step]:
    arch = entry["name"]
    if arch not in commands.output_of(["dpkg", "--print-foreign-architectures"]).split():
        return None
    present = [name for name, state in installed_packages.dpkg_states().items() if state != "not-installed"]
    using = [name for name in present if name.endswith(f":{arch}") and ("package", name) not in gone]
    if using:
        raise Stays(f"{using[0]} is installed")
    remove = partial(commands.output_of, ["dpkg", "--remove-architecture", arch])
    return Step(f"remove dpkg's architecture {arch}", remove)


def rpm_key(entry: Record, _gone: Gone) -> Optional[Step]:
    fingerprint = entry["name"]
    listing = commands.run(["rpm", "--query", "--queryformat", "%{VERSION}\n", "gpg-pubkey"])
    # rpm 4 names a key by the end of its fingerprint, and rpm 6 by all of it.
    known = [version for version in listing.stdout.split() if fingerprint.lower().endswith(version)]
    if listing.status != 0 or not known:
        return None
    erase = partial(commands.output_of, ["rpm", "--erase", "--allmatches", f"gpg-pubkey-{known[0]}"])
    return Step(f"remove the key {fingerprint} from rpm", erase)
