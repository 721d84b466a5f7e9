"""List, simulate, install and download packages with zypper, on SUSE.

All but the install runs with ``--root`` in a temporary copy of zypper's state, so the host does not change.
"""

import contextlib
import re
import shutil
from pathlib import Path
from typing import Dict, Iterator, List, Sequence, Tuple
from xml.etree import ElementTree

from ..._common import commands
from ..._common.errors import BadFile, Failure, SourceUnavailable, WrongKey
from . import ca_certificates, rpm_keys, rpm_repos
from .manager import INSTALL_SECONDS, QUERY_SECONDS, REFRESH_SECONDS, Access, Source
from .rpm_files import Rpm
from .rpm_manager import RpmManager
from .rpm_repos import Repository

CACHE = Path("/var/cache/zypp")
COOKIE_JAR = Path("/var/lib/YaST2/cookies")
# Settings, locks and credentials; the product, for $releasever.
COPIED = ("/etc/zypp", "/etc/products.d")
NOT_COPIED = ("repos.d", "services.d")
# zypper deletes a repository whose service it does not know, and a service would rewrite our copy.
DROPPED_OPTIONS = ("service", "gpgkey")
INSTALL = ("install", "--no-recommends", "--oldpackage", "--no-force-resolution")
# The others from 100 up are failures too; these ask for a reboot or for zypper's restart.
SUCCESS = (0, 102, 103)
NOTHING_FOUND = 104
NOT_DOWNLOADED = re.compile(r"not found on medium|Timeout exceeded when accessing|Download \(curl\) error")


class Zypper(RpmManager):
    host_repositories = rpm_repos.ZYPPER_FOLDER
    # zypper cannot limit a repository to some names, but it can rank it below all others (99).
    tools_only = {"priority": "199"}  # noqa: RUF012

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        for original in filter(Path.is_dir, map(Path, COPIED)):
            ignored = shutil.ignore_patterns(*NOT_COPIED)
            shutil.copytree(str(original), str(self.in_root(original)), symlinks=True, ignore=ignored)
        self.copy_indexes(CACHE, self.in_root(CACHE), but=("packages", "pubkeys", "zypper", "@System"))
        shutil.copytree(str(self.host_database), str(self.in_root(self.host_database)))
        self._authorities = folder / "authorities"
        if access.ca_certificate:
            _write_authorities(access.ca_certificate, self._authorities)

    def with_credentials(self, repository: Repository) -> Repository:
        user, password = self.access.login
        login = self.folder / "login"
        rpm_repos.write_private(login, f"username={user}\npassword={password}\n".encode())
        return _with_parameter(repository, "https?", f"credentials={login}")

    def bundle_repository(self, folder: Path) -> Repository:
        return {"baseurl": f"dir:{folder}", "type": "plaindir", "pkg_gpgcheck": "1"}

    def private_copy(self, name: str, repository: Repository) -> Repository:
        repository = _with_parameter(repository, "https?", f"timeout={self.access.timeout}")
        if self.access.ca_certificate:
            repository = _with_parameter(repository, "https", f"ssl_capath={self._authorities}")
        kept = {option: value for option, value in repository.items() if option not in DROPPED_OPTIONS}
        # Searches show a repository by its name only.
        return {**kept, "name": name, "enabled": "1", "autorefresh": "0"}

    def load(self) -> Dict[str, str]:
        database = self.in_root(self.host_database)
        rpm_keys.trust(self.pinned, database, self.folder)
        for path, offer in zip(self.source.files, self.file_offers):
            if not rpm_keys.is_signed(path, database):
                raise BadFile(
                    f"zypper needs {offer.location} signed by a pinned key, or one added with rpm --import"
                )
        outputs = {
            name: self._run_in_root("refresh", name, timeout=REFRESH_SECONDS) for name in self.repositories
        }
        if any(output.status is None for output in outputs.values()):
            raise SourceUnavailable("zypper refresh gave no answer")
        return {name: explain(output) for name, output in outputs.items() if output.status != 0}

    def available(self, wanted: str, *, as_capability: bool = False) -> List[Tuple[Rpm, str]]:
        query = ("--provides", "--match-exact", wanted) if as_capability else (wanted,)
        # Only the table says what is locked, and it cuts its columns to fit a terminal alone.
        output = self._run_in_root("search", "--details", "--type=package", *query, xml=False)
        found = [] if output.status == NOTHING_FOUND else parse_search(_checked(output))
        return [(package, name) for package, name in found if name in self.repositories]

    def resolve(self, targets: Sequence[str]) -> Tuple[List[Rpm], List[Rpm]]:
        return parse_summary(_checked(self._run_in_root(*INSTALL, "--dry-run", *targets)))

    def install_on_host(self, targets: Sequence[str], *, again: bool) -> None:
        private = ("--reposd-dir", str(self.private_repositories), "--cache-dir", str(self.in_root(CACHE)))
        # Without --from, zypper prefers the installed copy to a repository of low rank, and does nothing.
        origins = [] if self.source.kind == "files" else [f"--from={name}" for name in self.repositories]
        command = (*INSTALL, "--force", *origins) if again else INSTALL
        argv = ["zypper", "--non-interactive", "--xmlout", "--no-refresh", *private, *command, *targets]
        environment = commands.system_environment(ZYPP_LOCK_TIMEOUT=str(self.access.lock_timeout))
        _checked(commands.run(argv, INSTALL_SECONDS, environment))

    def download_into_root(self, targets: Sequence[str]) -> Path:
        # The database was just replaced. If its inode and size recur, libsolv trusts this cache, and fails.
        shutil.rmtree(str(self.in_root(CACHE) / "solv/@System"), ignore_errors=True)
        _checked(self._run_in_root(*INSTALL, "--download-only", *targets, timeout=INSTALL_SECONDS))
        return self.in_root(CACHE) / "packages"

    def _run_in_root(
        self, *arguments: str, timeout: float = QUERY_SECONDS, xml: bool = True
    ) -> commands.Output:
        options = ["--non-interactive", "--xmlout" if xml else "--no-abbrev", "--root", str(self.root)]
        argv = ["zypper", *options, "--releasever", self.release, *arguments]
        environment = commands.system_environment(ZYPP_LOGFILE=str(self.root / "zypper.log"))
        with _no_new_cookie_jar():
            return commands.run(argv, timeout, environment)


@contextlib.contextmanager
def _no_new_cookie_jar() -> Iterator[None]:
    """Delete the cookie file that libzypp makes outside --root, as a query must not change the host."""
    had_jar, had_folder = COOKIE_JAR.exists(), COOKIE_JAR.parent.exists()
    yield
    with contextlib.suppress(OSError):
        if not had_jar:
            COOKIE_JAR.unlink()
        if not had_folder:
            COOKIE_JAR.parent.rmdir()


def _with_parameter(repository: Repository, scheme: str, parameter: str) -> Repository:
    """Add a parameter to the repository's URLs of that scheme, where zypper reads its settings for curl."""
    if "baseurl" not in repository:
        return repository
    urls = [
        f"{url}{'&' if '?' in url else '?'}{parameter}" if re.match(f"{scheme}:", url) else url
        for url in repository["baseurl"].split()
    ]
    return {**repository, "baseurl": "\n".join(urls)}


def _write_authorities(private: str, folder: Path) -> None:
    """Write the host's CA certificates and the private one to an indexed folder: zypper takes no bundle."""
    folder.mkdir()
    for number, text in enumerate(ca_certificates.with_private(private)):
        (folder / f"{number}.pem").write_text(text + "\n", "utf-8")
    commands.output_of(["openssl", "rehash", str(folder)])


def _checked(output: commands.Output) -> str:
    """Return zypper's output, or raise the error that names why it failed."""
    if output.status in SUCCESS:
        return output.stdout
    if "Signature verification failed" in output.stdout:
        raise WrongKey(f"zypper: {explain(output)}")
    error = SourceUnavailable if NOT_DOWNLOADED.search(output.stdout) else Failure
    raise error(f"zypper: {explain(output)}")


def explain(output: commands.Output) -> str:
    """Extract the solver's problem or the errors from zypper's XML."""
    try:
        stream = ElementTree.fromstring(output.stdout)
    except ElementTree.ParseError:
        return output.problem
    messages = stream.findall("prompt/description") + stream.findall(".//message[@type='error']")
    words = " ".join(message.text or "" for message in messages).split()
    return " ".join(words)[: commands.EXCERPT_CHARACTERS] or output.problem


def parse_search(table: str) -> List[Tuple[Rpm, str]]:
    """Return the packages that are installed or that no lock forbids, each with its repository."""
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines() if "| package " in line]
    return [
        (Rpm(name, edition, arch), repository)
        for status, name, _type, edition, arch, repository in rows
        if "l" not in status or "i" in status
    ]


def parse_summary(xml: str) -> Tuple[List[Rpm], List[Rpm]]:
    """Return the packages that arrive, and those that go."""
    arriving: List[Rpm] = []
    leaving: List[Rpm] = []
    for group in ElementTree.fromstring(xml).findall("install-summary/*"):
        (leaving if group.tag == "to-remove" else arriving).extend(
            Rpm(package.attrib["name"], package.attrib["edition"], package.attrib["arch"])
            for package in group.findall("solvable[@type='package']")
        )
    return arriving, leaving
