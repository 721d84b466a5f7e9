"""List the package sources that a host may take the tools from, in the order to try: the admin's files, the
host's own repositories, NVIDIA's repositories for its platform, and the distribution's non-free packages.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypedDict
from urllib.parse import urlsplit

from .....module_utils._common.errors import without_credentials
from .....module_utils._provisioner.types.machine import Arch
from ...._common.release import numbers
from ...settings.records import Repository, UserFile
from ...settings.schema import NVIDIA_URL
from ..host import Host
from . import systems
from .systems import Family

JETSON_URL = "https://repo.download.nvidia.com"

# Computed from NVIDIA's published key, which signs every devtools repository.
DEVTOOLS_KEY = "AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80"
# From third parties' install logs.
JETSON_KEY = "3C6D1FF3100C8C3ABB0869C0E6543461A9996195"
# NVIDIA's folder for each architecture; for apt it is dpkg's name (Installation Guide; HPC Container Maker).
RPM_FOLDERS: dict[Arch, str] = {"x86_64": "x86_64", "aarch64": "arm64", "ppc64le": "ppc64le"}
CUDA_FOLDERS: dict[Arch, str] = {"x86_64": "x86_64", "aarch64": "sbsa"}
# Debian's package is in non-free and depends on contrib.
COMPONENTS: dict[Family | None, tuple[str, ...]] = {
    "debian": ("contrib", "non-free"),
    "ubuntu": ("restricted", "universe", "multiverse"),
}
PACKAGE_SUFFIXES = {".deb": ("apt",), ".rpm": ("dnf", "zypper", "rpm")}


class SourceOption(TypedDict, total=False):
    """The modules' option ``source``, without secrets and files."""

    kind: Literal["host", "distro", "repository", "files", "bundle"]
    name: str
    url: str
    suite: str | None
    components: list[str]
    key_url: str
    fingerprints: list[str]


@dataclass(frozen=True)
class Source:
    label: str  # tells sources apart, in the plan and the report
    arguments: SourceOption = field(hash=False)
    credentials: str | None = field(default=None, repr=False)
    file: UserFile | None = field(default=None, repr=False)


HOST = Source("the host's repositories", {"kind": "host"})
BUNDLE = Source("the bundle", {"kind": "bundle"})


def for_host(host: Host, *, gathering_bundle: bool = False) -> list[Source]:
    wanted = host.settings.source
    if host.folder and host.folder["obstacle"]:
        return []  # another host fills the folder
    if wanted == "bundle" and not gathering_bundle:
        return [BUNDLE]
    if wanted == "file" or host.package_manager is None:
        return _files(host)
    nvidia = [_repository(entry) for entry in (*host.settings.repositories, *_nvidia(host))]
    if not host.installs_packages:
        return {"auto": [*_files(host), *nvidia], "nvidia": nvidia}.get(wanted, [])
    only = {"host": [HOST], "nvidia": nvidia, "distro": _distro(host)}
    return only.get(wanted, [*_files(host), HOST, *nvidia, *_distro(host)])


def _files(host: Host) -> list[Source]:
    return [
        Source(f"the file {file.name} ({file.sha256[:8]})", {"kind": "files"}, file=file)
        for file in host.settings.files
        if file.arch in (None, host.arch)
        and host.package_manager in PACKAGE_SUFFIXES.get(file.name[-4:], (host.package_manager,))
    ]


def _distro(host: Host) -> list[Source]:
    components = COMPONENTS.get(systems.family(host))
    if not components or host.needs_tegra_build:
        return []
    return [Source("the distribution", {"kind": "distro", "components": list(components)})]


def _nvidia(host: Host) -> Iterator[Repository]:
    """Yield NVIDIA's repositories that suit the host: for Jetson, for the developer tools, and for CUDA."""
    root, own_keys = host.settings.nvidia_url, host.settings.nvidia_fingerprints
    l4t, is_apt = numbers(host.platform["l4t"]), host.package_manager == "apt"
    if host.platform["kind"] == "jetson" and len(l4t) >= 2 and is_apt:
        url = f"{JETSON_URL if root == NVIDIA_URL else root}/jetson"
        key_url, suite = f"{url}/jetson-ota-public.asc", f"r{l4t[0]}.{l4t[1]}"
        yield Repository(f"{url}/common", key_url, own_keys or (JETSON_KEY,), suite, ("main",), name="jetson")

    nearest = systems.nearest_base(host)
    if not nearest or host.needs_tegra_build:
        return
    base, on_x86 = nearest[0], host.arch == "x86_64"
    if base.devtools:
        folders = systems.DPKG_ARCHITECTURES if is_apt else RPM_FOLDERS
        url = f"{root}/devtools/repos/{base.devtools}/{folders[host.arch]}"
        yield Repository(url, f"{url}/nvidia.pub", own_keys or (DEVTOOLS_KEY,), name="nvidia")

    system = base.cuda if on_x86 else base.cuda_for_arm or base.cuda
    if base.family == "ubuntu" and host.platform["wsl2"] and on_x86:
        system = "wsl-ubuntu"  # holds no Linux driver, which would break WSL's own
    if system in systems.CUDA_KEYS and host.arch in CUDA_FOLDERS:
        url, key = f"{root}/compute/cuda/repos/{system}/{CUDA_FOLDERS[host.arch]}", systems.CUDA_KEYS[system]
        yield Repository(url, f"{url}/{key.file}", own_keys or (key.fingerprint,), name="cuda")


def _repository(repository: Repository) -> Source:
    url = without_credentials(repository.url)
    digest = hashlib.sha256(f"{url} {repository.suite}".encode()).hexdigest()
    arguments: SourceOption = {
        "kind": "repository",
        "name": repository.name or f"site-{digest[:8]}",
        "url": url,
        "suite": repository.suite,
        "components": list(repository.components),
        "key_url": without_credentials(repository.key_url),
        "fingerprints": list(repository.fingerprints),
    }
    credentials = urlsplit(repository.url).netloc.rpartition("@")[0]
    return Source(f"{url} {repository.suite or ''}".strip(), arguments, credentials or None)
