"""List, simulate, install and download packages with dnf 4, on RHEL and its relatives.

dnf works on a private copy of the host's repositories and cache, so only an install changes the host.
"""

import re
import shutil
from pathlib import Path
from typing import Dict, List, Sequence, Tuple

from ..._common import commands
from ..._common.errors import Failure, SourceUnavailable, WrongKey
from ..._common.files import read_text
from ..readers import rpm_locks
from . import rpm_index, rpm_keys, rpm_repos
from .manager import INSTALL_SECONDS, QUERY_SECONDS, REFRESH_SECONDS, RETRIES, Access, Source
from .rpm_files import Rpm
from .rpm_manager import RpmManager
from .rpm_repos import Repository

CACHE = Path("/var/cache/dnf")
# What dnf reads from an install root: variables, module streams and the platform id.
ROOT_SETTINGS = ("/etc/dnf/vars", "/etc/yum/vars", "/etc/dnf/modules.d")
OS_RELEASE = Path("/etc/os-release")
COMMON_OPTIONS = (
    "--color=never",
    "--setopt=install_weak_deps=0",
    "--setopt=strict=1",
    # They rewrite redhat.repo and product certificates on every run.
    "--disableplugin=subscription-manager,product-id",
)
# The tools, and what they depend on in the CUDA repository.
TOOL_PACKAGES = (
    "nsight-*",
    *(f"cuda-{name}-*" for name in ("gdb", "sanitizer", "cupti", "nvvp", "nvprof", "cuobjdump", "nvdisasm")),
    "cuda-toolkit-*config-common",
)
OFFER_FORMAT = "offer %{name} %{evr} %{arch} %{repoid}"
STEP = re.compile(r"^---> Package (\S+)\.(\w+) (\S+) will be (.+)$", re.MULTILINE)
ARRIVING = ("installed", "an upgrade", "a downgrade", "reinstalled")
UNTRUSTED = re.compile(r"Public key for \S+ is not installed|Package \S+ is not signed")
# dnf says this of a repository that names no key, and then prints all its options, passwords too.
NO_KEY_AT_ALL = re.compile(r"you do not have any GPG public keys installed")


class Dnf(RpmManager):
    host_repositories = rpm_repos.DNF_FOLDER
    tools_only = {"includepkgs": " ".join(TOOL_PACKAGES)}  # noqa: RUF012

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        self.release = self.release.partition(".")[0]

    def with_credentials(self, repository: Repository) -> Repository:
        user, password = self.access.login
        return {**repository, "username": user, "password": password}

    def bundle_repository(self, folder: Path) -> Repository:
        rpm_index.write(folder)
        key_files = [
            file for listed in self.listed_by_host().values() for file in rpm_repos.key_files(listed)
        ]
        return {
            "baseurl": folder.as_uri(),
            "gpgcheck": "1",
            "repo_gpgcheck": "0",
            # The distribution's packages are in it too. dnf stops at a key file that is missing.
            "gpgkey": " ".join(file for file in dict.fromkeys(key_files) if rpm_keys.in_files([file])),
            "module_hotfixes": "1",  # or dnf refuses a modular package whose module it does not know
        }

    def private_copy(self, name: str, repository: Repository) -> Repository:
        # dnf would import whatever key a remote address holds, so those that we know take its place.
        known = [self.known_keys.as_uri()] if self.known_keys.stat().st_size else []
        key_files = rpm_repos.key_files(repository)
        are_all_here = key_files and key_files == rpm_repos.key_addresses(repository)
        return {
            "name": name,
            **repository,
            "gpgkey": " ".join(key_files if are_all_here else key_files + known),
            "skip_if_unavailable": "1",
            "metadata_expire": "never",  # so the indexes are the same at the install as at the simulation
        }

    def importable_keys(self) -> rpm_keys.Keyring:
        return rpm_keys.in_files(
            file for repository in self.repositories.values() for file in rpm_repos.key_files(repository)
        )

    def load(self) -> Dict[str, str]:
        if not self.repositories:
            return {}
        self.copy_indexes(CACHE, self.in_root(CACHE), but=("packages", "*.pid", "*.rpm", "S.*", "@System*"))
        # With repo_gpgcheck it asks before it takes a repository's keys into the cache, which is private.
        output = self._query("makecache", "--refresh", answer="yes", timeout=REFRESH_SECONDS)
        if output.status != 0:
            raise SourceUnavailable(f"dnf: {output.problem}")
        return parse_ignored(output.stderr)

    def available(self, wanted: str, *, as_capability: bool = False) -> List[Tuple[Rpm, str]]:
        query = ("--whatprovides", wanted) if as_capability else (wanted,)
        listing = _checked(self._query("repoquery", "--queryformat", OFFER_FORMAT, *query))
        rows = [line.split()[1:] for line in listing.splitlines() if line.startswith("offer ")]
        found = [(Rpm(name, edition, arch), repository) for name, edition, arch, repository in rows]
        locks = rpm_locks.dnf_locks(read_text(rpm_locks.DNF_LOCKS))  # the plugin does not filter queries
        return [(rpm, name) for rpm, name in found if rpm_locks.dnf_allows(locks, rpm.name, rpm.version)]

    def resolve(self, targets: Sequence[str]) -> Tuple[List[Rpm], List[Rpm]]:
        output = self._query("--verbose", "install", *targets)
        # Answering no is an error to dnf.
        return parse_steps(output.stdout if "Operation aborted" in output.stderr else _checked(output))

    def install_on_host(self, targets: Sequence[str], *, again: bool) -> None:
        cache = f"--setopt=cachedir={self.in_root(CACHE)}"
        command = "reinstall" if again else "install"
        _checked(self._dnf(cache, "--assumeyes", command, *targets, timeout=INSTALL_SECONDS))

    def download_into_root(self, targets: Sequence[str]) -> Path:
        for settings in filter(Path.is_dir, map(Path, ROOT_SETTINGS)):
            if not self.in_root(settings).exists():
                shutil.copytree(str(settings), str(self.in_root(settings)))
        self.in_root(OS_RELEASE).write_bytes(OS_RELEASE.read_bytes())
        packages = self.folder / "packages"
        in_root = (f"--installroot={self.root}", "--releasever=/")  # caches and logs go below it too
        download = ("--assumeyes", "install", "--downloadonly", f"--destdir={packages}", *targets)
        _checked(self._dnf(*in_root, *download, timeout=INSTALL_SECONDS))
        return packages

    def _query(self, *arguments: str, answer: str = "no", timeout: float = QUERY_SECONDS) -> commands.Output:
        folders = {"cachedir": self.in_root(CACHE), "persistdir": self.root, "logdir": self.root}
        private = [f"--setopt={option}={folder}" for option, folder in folders.items()]
        return self._dnf(*private, f"--assume{answer}", *arguments, timeout=timeout)

    def _dnf(self, *arguments: str, timeout: float) -> commands.Output:
        options = [*COMMON_OPTIONS, f"--setopt=reposdir={self.private_repositories}"]
        options += [f"--setopt=timeout={self.access.timeout}", f"--setopt=retries={RETRIES + 1}"]
        ca_bundle = self.access.ca_bundle(self.folder, rpm_repos.dnf_defaults().get("sslcacert"))
        if ca_bundle:
            options.append(f"--setopt=sslcacert={ca_bundle}")
        return commands.run(["dnf", *options, *arguments], timeout)


def _checked(output: commands.Output) -> str:
    """Return dnf's output, or raise the error that names why it failed."""
    if output.status == 0:
        return output.stdout
    untrusted = UNTRUSTED.search(output.stdout + output.stderr)
    if untrusted:
        raise WrongKey(f"dnf: {untrusted.group()}. If you trust its signer, add the key with rpm --import")
    if NO_KEY_AT_ALL.search(output.stderr):
        raise WrongKey(
            "dnf: rpm has no key for the packages. If you trust their signer, add it with rpm --import"
        )
    errors = re.sub(r"(?m)^No matches found for the following disable plugin.*", "", output.stderr)
    if "Error downloading packages" in errors:
        # Its error may say only that all mirrors were tried.
        answers = re.findall(r"(?m)^\[MIRROR\] (.+?) *$", output.stdout)
        raise SourceUnavailable(f"dnf: {commands.excerpt(answers[-1] if answers else errors)}")
    raise Failure(f"dnf: {output._replace(stderr=errors).problem}")


def parse_ignored(stderr: str) -> Dict[str, str]:
    """Map each repository that dnf skipped to the reason."""
    ignored = re.search(r"^Ignoring repositories: (.+)", stderr, re.MULTILINE)
    reasons = dict(re.findall(r"^Error: .*? repo '(.+?)': (.+)", stderr, re.MULTILINE))
    # Those say only that all mirrors were tried; these, when there are any, say what the first answered.
    reasons.update(re.findall(r"^Errors during .* repository '(.+)':\n +- (.+)", stderr, re.MULTILINE))
    names = ignored.group(1).split(", ") if ignored else []
    return {name: reasons.get(name, commands.excerpt(stderr)) for name in names}


def parse_steps(verbose: str) -> Tuple[List[Rpm], List[Rpm]]:
    """Return the packages that arrive and go, from the solver's lines: unlike the table, they never wrap."""
    arriving: List[Rpm] = []
    leaving: List[Rpm] = []
    for name, arch, edition, fate in STEP.findall(verbose):
        (arriving if fate in ARRIVING else leaving).append(Rpm(name, edition, arch))
    if not arriving and "Transaction Summary" in verbose:
        raise Failure("dnf listed a transaction in a form that this collection cannot read")
    return arriving, leaving
