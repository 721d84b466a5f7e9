"""The base class for installing with dnf or zypper: repositories, signing keys and local .rpm files.

Both run on a private copy of the host's repositories, so that only an install changes the host.
"""

import abc
import configparser
import shutil
from pathlib import Path
from typing import Dict, List, Optional, Sequence, Tuple

from ..._common import commands
from ..._common.errors import SourceUnavailable, without_secrets
from ..readers import installed_packages, system
from ..state.ledger import Entry, Ledger
from . import downloads, keys, rpm_files, rpm_keys, rpm_repos
from .manager import Access, Change, Manager, Offer, Source
from .own_sources import HEADER, OUR_NAME, WHY_DISABLED
from .rpm_files import Rpm
from .rpm_repos import Repository

BUNDLE = "gpulab-profiling-bundle"
BUNDLED_KEYS = "pinned-keys.asc"


class RpmManager(Manager):
    host_repositories: Path  # the folder of the host's .repo files
    tools_only: Repository  # the options that keep NVIDIA's repository from supplying anything else

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        self.root = folder / "root"  # the package manager writes here, in place of the host's /
        self.root.mkdir(0o700)
        self.private_repositories = self.in_root(self.host_repositories)
        self.host_database = Path(commands.output_of(["rpm", "--eval", "%{_dbpath}"]).strip())
        self.arch = installed_packages.rpm_architecture()
        self.release = str(system.distribution()["version"])  # the value of $releasever
        self.repositories: Dict[str, Repository] = {}
        self.pinned: rpm_keys.Keyring = {}
        self.known_keys = folder / "known-keys.asc"  # the pinned ones, and those that rpm trusts
        self._own_repository: Optional[str] = None  # the id of the one that is the source

    @abc.abstractmethod
    def with_credentials(self, repository: Repository) -> Repository: ...

    @abc.abstractmethod
    def bundle_repository(self, folder: Path) -> Repository: ...

    @abc.abstractmethod
    def private_copy(self, name: str, repository: Repository) -> Repository:
        """Adapt a repository for our private runs. No key at a remote address may be left in it."""

    @abc.abstractmethod
    def load(self) -> Dict[str, str]:
        """Fetch the indexes, and return why each repository that failed did."""

    @abc.abstractmethod
    def available(self, wanted: str, *, as_capability: bool = False) -> List[Tuple[Rpm, str]]:
        """List the packages that the host's policy allows, each with its repository's id.

        ``wanted`` is a glob for their names, or else something that they must provide.
        """

    @abc.abstractmethod
    def resolve(self, targets: Sequence[str]) -> Tuple[List[Rpm], List[Rpm]]:
        """Return the packages that would arrive, and those that would go."""

    @abc.abstractmethod
    def install_on_host(self, targets: Sequence[str], *, again: bool) -> None: ...

    @abc.abstractmethod
    def download_into_root(self, targets: Sequence[str]) -> Path:
        """Resolve against the private root's database, and return the folder that the packages are under."""

    def importable_keys(self) -> rpm_keys.Keyring:
        """Return the keys that the package manager may itself add to rpm while it installs."""
        return {}

    def in_root(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def refresh(self) -> None:
        if self.source.kind == "files":
            self.file_offers = [rpm_files.examine(path, self.arch) for path in self.source.files]
        self.pinned = self._pinned_keys()
        self.known_keys.write_bytes(rpm_keys.armored({**rpm_keys.trusted_by_host(), **self.pinned}))
        if self.source.kind == "bundle":
            self._add_bundle()
        else:
            self.repositories.update(self.listed_by_host())
        if self.source.kind == "repository":
            self._add_repository(str(self.source.url))
        self._write_repositories()
        for name, reason in self.load().items():
            problem = f"cannot read the repository {name}: {without_secrets(reason)}"
            if name == self._own_repository:
                raise SourceUnavailable(problem)
            self.notes.append(problem)
            del self.repositories[name]
        self._write_repositories()

    def _pinned_keys(self) -> rpm_keys.Keyring:
        """Get the keys whose fingerprints the source names: from the bundle, from rpm, or by download."""
        pins = self.source.fingerprints
        bundled = [Path(path) for path in self.source.files if path.endswith(BUNDLED_KEYS)]
        if bundled:
            # They were checked against the pins when the bundle was made.
            download, origin = b"".join(map(Path.read_bytes, bundled)), f"the bundle's {BUNDLED_KEYS}"
            return keys.split_keys(keys.pinned_keys(download, pins, origin) if pins else download)
        known = {pin: key for pin, key in rpm_keys.trusted_by_host().items() if pin in pins}
        if not self.source.key_url or len(known) == len(set(pins)):
            return known
        key = downloads.fetch(self.source.key_url, self.access, self.folder).read_bytes()
        return keys.split_keys(keys.pinned_keys(key, pins, self.source.key_url))

    def _add_bundle(self) -> None:
        for path in self.source.files:
            if path.endswith(".rpm"):
                rpm_files.check_digests(path)
        self._own_repository = BUNDLE
        self.repositories[BUNDLE] = self.bundle_repository(Path(self.source.files[0]).parent)

    def listed_by_host(self) -> Dict[str, Repository]:
        found: Dict[str, Repository] = {}
        for path in sorted(self.host_repositories.glob("*.repo")):
            try:
                found.update(rpm_repos.enabled(path.read_text("utf-8", "surrogateescape")))
            except configparser.Error:  # its message would quote the line, which may hold a password
                self.notes.append(f"cannot parse {path}")
        return found

    def _add_repository(self, url: str) -> None:
        own = next((name for name in self.repositories if self._location(name) == url.rstrip("/")), None)
        if own is None:
            own = OUR_NAME.format(self.source.name)
            key_file = f"/etc/pki/rpm-gpg/RPM-GPG-KEY-{own}"
            repository = {
                "name": "NVIDIA developer tools",
                "baseurl": url,
                "gpgcheck": "1",
                **self.tools_only,
            }
            self.repositories[own] = repository
            kept = rpm_repos.render({own: {**repository, "gpgkey": f"file://{key_file}", "enabled": "0"}})
            self.host_files = {
                key_file: rpm_keys.armored(self.pinned),
                str(self.host_repositories / f"{own}.repo"): f"{HEADER}\n{WHY_DISABLED}\n".encode() + kept,
            }
        if self.access.credentials:
            self.repositories[own] = self.with_credentials(self.repositories[own])
        self._own_repository = own

    def _write_repositories(self) -> None:
        private = {
            name: self.private_copy(name, repository) for name, repository in self.repositories.items()
        }
        rpm_repos.write_private(self.private_repositories / "all.repo", rpm_repos.render(private))

    def _location(self, name: str) -> str:
        if name == BUNDLE:
            return "bundle"
        variables = {"releasever": self.release, "basearch": self.arch, "arch": self.arch}
        return rpm_repos.location(self.repositories[name], variables)

    def offers(self, prefix: str) -> List[Offer]:
        if self.source.kind == "files":
            return super().offers(prefix)
        return [
            Offer(package.name, package.version, package.spec, self._location(name))
            for package, name in (self.available(f"{prefix}*") if self.repositories else [])
            if package.arch in (self.arch, "noarch") and self._own_repository in (None, name)
        ]

    def library_packages(self, libraries: Sequence[str]) -> Dict[str, str]:
        found = {}
        for library in libraries if self.repositories else ():
            providing = self.available(f"{library}()(64bit)", as_capability=True)
            names = sorted(package.name for package, _repository in providing if package.arch == self.arch)
            if names:  # programs that bundle a library often provide it too, under a longer name
                found[library] = min(names, key=len)
        return found

    def simulate(self, specs: Sequence[str]) -> List[Change]:
        targets = self._targets(_missing(specs))
        if not targets:
            return []
        arriving, leaving = self.resolve(targets)
        before = {name: package.version for name, package in installed_packages.rpm_packages().items()}
        after: Dict[str, Optional[str]] = {self._name(package): None for package in leaving}
        after.update({self._name(package): package.version for package in arriving})
        return [Change(name, before.get(name), version) for name, version in after.items()]

    def _name(self, package: Rpm) -> str:
        return installed_packages.rpm_name(package.name, package.arch, self.arch)

    def _targets(self, specs: Sequence[str]) -> List[str]:
        paths = {offer.spec: path for offer, path in zip(self.file_offers, self.source.files)}
        return [paths.get(spec, spec) for spec in specs]

    def install(self, specs: Sequence[str], ledger: Ledger) -> None:
        self._install_with_keys(_missing(specs), ledger, again=False)

    def reinstall(self, packages: Sequence[Change], ledger: Ledger) -> None:
        specs = [f"{package.name}-{package.before}.{self.arch}" for package in packages]
        self._install_with_keys(specs, ledger, again=True)

    def _install_with_keys(self, specs: Sequence[str], ledger: Ledger, *, again: bool) -> None:
        """Import the pinned keys and install. Every key that rpm may gain goes in the ledger first."""
        trusted = rpm_keys.trusted_by_host()
        new = {fingerprint: key for fingerprint, key in self.pinned.items() if fingerprint not in trusted}
        possible = sorted({*new, *self.importable_keys()} - set(trusted))
        ledger.record(*(Entry("rpm_key", fingerprint, None, True) for fingerprint in possible))
        rpm_keys.trust(new, self.host_database, self.folder)
        self.install_on_host(self._targets(specs), again=again)
        unused = set(possible) - set(new) - set(rpm_keys.trusted_by_host())
        ledger.forget([entry for entry in ledger.entries("rpm_key") if entry["name"] in unused])

    def download(self, specs: Sequence[str], destination: Path) -> None:
        database = self.in_root(self.host_database)
        if database.exists():
            shutil.rmtree(str(database))
        rpm_keys.trust({**rpm_keys.trusted_by_host(), **self.pinned}, database, self.folder)
        for package in self.download_into_root(self._targets(specs)).rglob("*.rpm"):
            shutil.move(str(package), str(destination / package.name))
        if self.pinned:
            (destination / f"{self.source.name}-{BUNDLED_KEYS}").write_bytes(rpm_keys.armored(self.pinned))


def _missing(specs: Sequence[str]) -> List[str]:
    """Drop the specs that are installed already, as dnf and zypper would upgrade those."""

    def found(*query: str) -> bool:
        return commands.run(["rpm", "--query", "--quiet", *query]).status == 0

    return [spec for spec in specs if not found(spec) and not found("--whatprovides", spec)]
