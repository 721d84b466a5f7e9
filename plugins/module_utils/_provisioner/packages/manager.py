"""The interface that apt, dnf, zypper and plain archives are used through, with its types and options.

Each works in a private folder, on its own copy of the host's source lists and indexes. Only ``install`` and
``reinstall`` change the host, and from that same copy, so what was simulated is what happens.
"""

import abc
import os
import re
import shutil
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple
from urllib.parse import unquote

from ..state.ledger import Ledger
from ..types.ledger import LedgerKind
from . import ca_certificates, scratch

QUERY_SECONDS = 300
REFRESH_SECONDS = 900
INSTALL_SECONDS = 3600
LOCK_SECONDS = 300
SILENCE_SECONDS = 30
RETRIES = 2
PARTIAL = ".gpulab-profiling-partial"  # an unpacked archive, on its way in or out


class Source(NamedTuple):
    """Where packages come from. The ``source`` documentation fragment describes each field."""

    kind: str
    name: str = "nvidia"
    url: Optional[str] = None
    suite: Optional[str] = None
    components: Sequence[str] = ()
    key_url: Optional[str] = None
    fingerprints: Sequence[str] = ()
    files: Sequence[str] = ()
    architectures: Optional[Dict[str, Optional[str]]] = None
    install_dir: Optional[str] = None

    @property
    def uses_hosts_repositories(self) -> bool:
        return self.kind != "bundle" and not self.install_dir


class Access(NamedTuple):
    """How to reach a source."""

    proxy: Optional[str] = None
    no_proxy: Sequence[str] = ()
    credentials: Optional[str] = None  # user:password for the source's url and key_url
    ca_certificate: Optional[str] = None
    timeout: int = SILENCE_SECONDS
    lock_timeout: int = LOCK_SECONDS
    run_id: Optional[str] = None  # the calls of one run share the indexes that they download

    @property
    def login(self) -> Tuple[str, str]:
        user, _colon, password = (self.credentials or "").partition(":")
        return unquote(user), unquote(password)

    def use_proxy(self) -> None:
        """Put the proxy in the environment, where apt, libcurl and urllib read it, unseen by ``ps``."""
        if self.proxy:
            os.environ.update(http_proxy=self.proxy, https_proxy=self.proxy, no_proxy=",".join(self.no_proxy))

    def ca_bundle(self, folder: Path, configured: Optional[str] = None) -> Optional[Path]:
        """Write a file of the host's CA certificates and the private one. None if there is no private one."""
        if not self.ca_certificate:
            return None
        bundle = folder / "ca.pem"
        certificates = ca_certificates.with_private(self.ca_certificate, configured)
        bundle.write_text("\n".join(certificates) + "\n", "utf-8")
        return bundle


class Offer(NamedTuple):
    """One version of a package that a source has."""

    name: str
    version: str
    spec: str  # how to ask this back end for exactly this package
    location: str  # the repository's URL without credentials, or the file's name
    builds: Sequence[str] = ()  # the target-linux-* folders inside, known for files only


def nsys_builds(listing: str) -> List[str]:
    """Name the platforms that a package has an nsys for, from the list of its files."""
    return sorted(set(re.findall(r"/target-linux-([^/\s]+)/nsys$", listing, re.MULTILINE)))


class Change(NamedTuple):
    """What an install does to one package's version."""

    name: str
    before: Optional[str]  # None: not installed yet
    after: Optional[str]  # None: would be removed


class Manager(abc.ABC):
    ledger_kind: LedgerKind = "package"

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        self.source, self.access, self.folder = source, access, folder
        self.notes: List[str] = []  # for the report, such as another repository that is broken
        self.indexes: Optional[Path] = None  # the private copy, which the run's next module call reuses
        self.file_offers: List[Offer] = []  # what each of the source's files holds, in their order
        self.host_files: Dict[str, bytes] = {}  # by path, to keep the source on the host; free of secrets

    def copy_indexes(self, of_host: Path, to: Path, *, but: Sequence[str]) -> None:
        """Copy the indexes of the run's earlier call, or else the host's, to spare downloads."""
        if not self.source.uses_hosts_repositories:
            return
        self.indexes = to
        cached = self.folder / scratch.CACHED_INDEXES
        origin = cached if cached.is_dir() else of_host
        if origin.is_dir():
            ignored = shutil.ignore_patterns("lost+found", *but)
            shutil.copytree(str(origin), str(to), symlinks=True, ignore=ignored)

    @abc.abstractmethod
    def refresh(self) -> None:
        """Read the source's indexes. Raises SourceUnavailable, WrongKey or BadFile."""

    def offers(self, prefix: str) -> List[Offer]:
        """List the source's packages whose names start so, but for those that the host's policy forbids."""
        return [offer for offer in self.file_offers if offer.name.startswith(prefix)]

    @abc.abstractmethod
    def simulate(self, specs: Sequence[str]) -> List[Change]:
        """List all that installing would change. Raises Failure when it cannot be installed."""

    @abc.abstractmethod
    def install(self, specs: Sequence[str], ledger: Ledger) -> None:
        """Install. The caller has written ``host_files`` and put the packages in the ledger of changes."""

    @abc.abstractmethod
    def reinstall(self, packages: Sequence[Change], ledger: Ledger) -> None:
        """Write the files of installed packages again."""

    @abc.abstractmethod
    def library_packages(self, libraries: Sequence[str]) -> Dict[str, str]:
        """Map each shared library to a package that holds it, for those that have one."""

    @abc.abstractmethod
    def download(self, specs: Sequence[str], destination: Path) -> None:
        """Fetch the packages with every dependency, installed here or not, checking signatures."""


SOURCE_OPTIONS: Dict[str, Any] = {
    "source": {
        "type": "dict",
        "default": {"kind": "host"},
        "options": {
            "kind": {
                "type": "str",
                "required": True,
                "choices": ["host", "distro", "repository", "files", "bundle"],
            },
            "name": {"type": "str", "default": "nvidia"},
            "url": {"type": "str"},
            "suite": {"type": "str"},
            "components": {"type": "list", "elements": "str", "default": []},
            "key_url": {"type": "str", "no_log": False},
            "fingerprints": {"type": "list", "elements": "str", "default": []},
            "files": {"type": "list", "elements": "path", "default": []},
            "architectures": {"type": "dict"},
            "install_dir": {"type": "str"},
        },
        "required_if": [("kind", "repository", ("url", "key_url", "fingerprints"))],
    },
    "access": {
        "type": "dict",
        "apply_defaults": True,
        "options": {
            "proxy": {"type": "str", "no_log": True},
            "no_proxy": {"type": "list", "elements": "str", "default": []},
            "credentials": {"type": "str", "no_log": True},
            "ca_certificate": {"type": "str"},
            "timeout": {"type": "int", "default": SILENCE_SECONDS},
            "lock_timeout": {"type": "int", "default": LOCK_SECONDS},
            "run_id": {"type": "str"},
        },
    },
}
