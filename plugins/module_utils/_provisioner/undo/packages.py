"""Remove the packages that we installed and nobody else needs, and the keys and architectures we added.

The entries come from the ledger, the host's record of this collection's changes.
"""

import contextlib
import re
from functools import partial
from pathlib import Path
from typing import Callable, Collection, Dict, Iterator, List, Optional, Sequence, Set

from ..._common import commands
from ..._common.errors import Failure
from ..packages import driver_guard, reverse_dependencies
from ..packages.apt import parse_simulation
from ..packages.apt_state import AptState, foreign_architectures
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


class PackageRemoval:
    """Decides which packages go and which stay: all at once, as each can go only with all that needs it."""

    def __init__(self, entries: Sequence[Record], folder: Path, lock_timeout: int) -> None:
        manager, access = package_manager(), Access(lock_timeout=lock_timeout)
        self._apt = AptState(folder, access, use_host_lists=False) if manager == "apt" else None
        self._had_settings = {entry["name"] for entry in entries if entry["details"].get("had_settings")}
        self._installed = reverse_dependencies.installed(manager)
        states = installed_packages.dpkg_states() if self._apt else {}
        present = [entry for entry in entries if self._is_present(entry, states)]
        self.reasons = self._reasons_to_stay(present, adopted.by_name(present, folder))  # by name
        self.going = self._spare_the_wanted([entry for entry in present if entry["before"] is None])

    def _is_present(self, entry: Record, states: Dict[str, str]) -> bool:
        """Say whether anything is left of our install or upgrade."""
        name = entry["name"]
        if entry["before"] is not None:
            return name in self._installed and self._installed[name].version != entry["before"]
        state = states.get(name, "installed" if name in self._installed else "not-installed")
        return state != "not-installed" and not (state == "config-files" and name in self._had_settings)

    def _reasons_to_stay(self, entries: Sequence[Record], asked_for: Dict[str, str]) -> Dict[str, str]:
        names = [entry["name"] for entry in entries]
        of_the_driver = driver_guard.driver_packages(names) if driver_guard.host_has_driver() else []
        reasons = {}
        for entry in entries:
            name, before, now = entry["name"], entry["before"], self._installed.get(entry["name"])
            if before is not None:
                reasons[name] = f"it was there before, at {before}, and a downgrade is yours to decide"
            elif now and now.held:
                reasons[name] = "it is held"
            elif name in of_the_driver:
                reasons[name] = "the host has a GPU driver now, and this is a part of one"
            elif now and name in asked_for:
                reasons[name] = asked_for[name]
        return reasons

    def _spare_the_wanted(self, added: Sequence[Record]) -> List[str]:
        """Give a reason to stay to each package that one that stays needs or recommends. Return the rest."""
        wanted_by = adopted.by_packages(added)
        ours = {entry["name"] for entry in Ledger().entries("package") if entry["before"] is None}
        going = {entry["name"] for entry in added}
        while True:
            self.reasons.update(needed_by_others(going - set(self.reasons), self._dependents))
            going -= set(self.reasons)
            users = {name: wanted_by.get(name, set()) - (ours - set(self.reasons)) for name in going}
            if not any(users.values()):
                return sorted(going)
            self.reasons.update({name: f"{min(by)} makes use of it" for name, by in users.items() if by})

    def _dependents(self, names: Set[str]) -> Set[str]:
        """Name the other packages that would break without these."""
        if self._apt:
            simulation = self._apt.output_of("apt-get", "--simulate", *REMOVE, "remove", *sorted(names))
            return {step.name for step in parse_simulation(simulation)} - names
        refusal = commands.run(["rpm", "--erase", "--test", *_with_arch(names)], QUERY_SECONDS)
        needing = re.findall(r"is needed by \(installed\) (\S+)-[^-]+-[^-]+\.(\w+)$", refusal.stderr, re.M)
        if refusal.status != 0 and not needing:
            raise Failure(f"rpm: {refusal.problem}")
        native = installed_packages.rpm_architecture()
        return {installed_packages.rpm_name(name, arch, native) for name, arch in needing}

    def paths(self) -> List[str]:
        """List the files and folders that go with the packages."""
        if not self._apt:
            listed = commands.output_of(["rpm", "--query", "--list", *_with_arch(self.going)]).splitlines()
            return [*listed, *map(str, _parents_in_opt(listed))]
        spared = self._had_settings | _with_edited_settings(self.going)

        def listing(names: Collection[str]) -> List[str]:
            return commands.run(["dpkg-query", "--listfiles", *sorted(names)]).stdout.splitlines()

        settings = {path for path in listing(spared) if path.startswith("/etc/")} if spared else set()
        return [path for path in listing(self.going) if path.startswith("/") and path not in settings]

    @standard_folders_kept()
    def remove(self) -> None:
        if not self._apt:
            # rpm itself keeps edited settings, as .rpmsave. Unlike dpkg, it leaves empty parent folders.
            parents = _parents_in_opt(self.paths())
            commands.output_of(["rpm", "--erase", *_with_arch(self.going)], INSTALL_SECONDS)
            for parent in parents:
                with contextlib.suppress(OSError):  # gone already, or in use
                    parent.rmdir()
            return
        spared = self._had_settings | _with_edited_settings(self.going)
        with _marks_kept_until_done(self._apt.folder) as option:
            apt_get = partial(self._apt.output_of, "apt-get", option, *REMOVE, timeout=INSTALL_SECONDS)
            if spared & set(self.going):
                apt_get("remove", *self.going)
            states = installed_packages.dpkg_states()
            apt_get("purge", *(name for name in self.going if name not in spared and name in states))


@contextlib.contextmanager
def _marks_kept_until_done(folder: Path) -> Iterator[str]:
    """Yield an option that has apt change a copy of its "automatic" marks, to be put in place at the end.

    apt drops a package's mark before dpkg runs. After an interruption, all would seem to be asked for.
    """
    copy, marks = folder / APT_MARKS.name, APT_MARKS.read_bytes() if APT_MARKS.exists() else b""
    copy.write_bytes(marks)
    yield f"-oDir::State::extended_states={copy}"
    if marks and APT_MARKS.read_bytes() == marks:
        write_atomically(APT_MARKS, copy.read_bytes(), 0o644)


def _parents_in_opt(paths: Sequence[str]) -> List[Path]:
    parents = {parent for path in paths for parent in Path(path).parents if str(parent).startswith("/opt/")}
    return sorted(parents, reverse=True)


def _with_arch(names: Collection[str]) -> List[str]:
    """Add each package's architecture, as rpm takes a bare name for that package of every architecture."""
    native = installed_packages.rpm_architecture()
    listing = commands.output_of(["rpm", "--query", "--queryformat", "%{NAME} %{ARCH}\n", *sorted(names)])
    rows = [line.split() for line in listing.splitlines()]
    return [
        f"{name}.{arch}" for name, arch in rows if installed_packages.rpm_name(name, arch, native) in names
    ]


def needed_by_others(candidates: Set[str], dependents: Callable[[Set[str]], Set[str]]) -> Dict[str, str]:
    """Return why each needed package must stay. ``dependents`` names what would break without some."""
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
    if arch not in foreign_architectures():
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
