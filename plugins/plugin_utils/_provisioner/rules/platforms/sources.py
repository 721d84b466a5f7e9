"""Where the tools may come from on a host, in the order to try."""

from __future__ import annotations

import hashlib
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
from .systems import Base, Family

JETSON_URL = "https://repo.download.nvidia.com"

# Computed from NVIDIA's published key, which signs every devtools repository.
DEVTOOLS_KEY = "AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80"
# From third parties' install logs.
JETSON_KEY = "3C6D1FF3100C8C3ABB0869C0E6543461A9996195"
# NVIDIA's folder for each architecture (Installation Guide; HPC Container Maker).
DEB_FOLDERS: dict[Arch, str] = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}
RPM_FOLDERS: dict[Arch, str] = {"x86_64": "x86_64", "aarch64": "arm64", "ppc64le": "ppc64le"}
CUDA_FOLDERS: dict[Arch, str] = {"x86_64": "x86_64", "aarch64": "sbsa"}
# Debian's package is in non-free and depends on contrib.
COMPONENTS: dict[Family | None, tuple[str, ...]] = {
    "debian": ("contrib", "non-free"),
    "ubuntu": ("restricted", "universe", "multiverse"),
}
PACKAGE_SUFFIXES = {".deb": ("apt",), ".rpm": ("dnf", "zypper")}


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


def for_host(host: Host, gathering_bundle: bool = False) -> list[Source]:
    wanted = host.settings.source
    if wanted == "bundle" and not gathering_bundle:
        return [BUNDLE]
    if wanted == "file" or host.package_manager is None:
        return _files(host)
    nvidia = [_repository(entry) for entry in host.settings.repositories] + _nvidia(host)
    if wanted in ("host", "nvidia", "distro"):
        return [HOST] if wanted == "host" else nvidia if wanted == "nvidia" else _distro(host)
    return [*_files(host), HOST, *nvidia, *_distro(host)]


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


def _nvidia(host: Host) -> list[Source]:
    nearest = systems.nearest_base(host)
    found = _jetson(host)
    if nearest and not host.needs_tegra_build:
        found += _devtools(host, nearest[0]) + _cuda(host, nearest[0])
    return list(map(_repository, found))


def _jetson(host: Host) -> list[Repository]:
    l4t = numbers(host.platform["l4t"])
    if host.platform["kind"] != "jetson" or len(l4t) < 2 or host.package_manager != "apt":
        return []
    root = (JETSON_URL if host.settings.nvidia_url == NVIDIA_URL else host.settings.nvidia_url) + "/jetson"
    keys = host.settings.nvidia_fingerprints or (JETSON_KEY,)
    return [
        Repository(
            f"{root}/common",
            f"{root}/jetson-ota-public.asc",
            keys,
            f"r{l4t[0]}.{l4t[1]}",
            ("main",),
            "jetson",
        )
    ]


def _devtools(host: Host, base: Base) -> list[Repository]:
    if not base.devtools:
        return []
    folder = (DEB_FOLDERS if host.package_manager == "apt" else RPM_FOLDERS)[host.arch]
    url = f"{host.settings.nvidia_url}/devtools/repos/{base.devtools}/{folder}"
    return [
        Repository(
            url, f"{url}/nvidia.pub", host.settings.nvidia_fingerprints or (DEVTOOLS_KEY,), name="nvidia"
        )
    ]


def _cuda(host: Host, base: Base) -> list[Repository]:
    on_x86 = host.arch == "x86_64"
    system = base.cuda if on_x86 else base.cuda_for_arm or base.cuda
    if base.family == "ubuntu" and host.platform["wsl2"] and on_x86:
        system = "wsl-ubuntu"  # holds no Linux driver, which would break WSL's own
    if system not in systems.CUDA_KEYS or host.arch not in CUDA_FOLDERS:
        return []
    url = f"{host.settings.nvidia_url}/compute/cuda/repos/{system}/{CUDA_FOLDERS[host.arch]}"
    key_file, fingerprint = systems.CUDA_KEYS[system]
    return [
        Repository(url, f"{url}/{key_file}", host.settings.nvidia_fingerprints or (fingerprint,), name="cuda")
    ]


def _repository(repository: Repository) -> Source:
    url = without_credentials(repository.url)
    arguments: SourceOption = {
        "kind": "repository",
        "name": repository.name
        or f"site-{hashlib.sha256(f'{url} {repository.suite}'.encode()).hexdigest()[:8]}",
        "url": url,
        "suite": repository.suite,
        "components": list(repository.components),
        "key_url": without_credentials(repository.key_url),
        "fingerprints": list(repository.fingerprints),
    }
    credentials = urlsplit(repository.url).netloc.rpartition("@")[0]
    return Source(f"{url} {repository.suite or ''}".strip(), arguments, credentials or None)
