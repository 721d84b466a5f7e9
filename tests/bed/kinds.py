"""The kinds of host: each one's image, and the repositories that the mirror serves for it."""

from collections.abc import Callable
from typing import NamedTuple

from . import ssh
from .images import RECIPES, bootstrap, from_registry, layer
from .mirror import MIRROR_NAME, Package, jetpack4_packages
from .mirror.catalog import DISTRIBUTION_KEY
from .mirror.deb import build_deb
from .mirror.rpm import build_rpm
from .pythons import conda_python

SERVER_PACKAGES = ("ca-certificates", "openssh-server", "python3", "sudo")


class Kind(NamedTuple):
    image: Callable[[], str]
    repositories: tuple[str, ...]
    boot_recipe: str | None = None  # For what no image can hold: /dev, /run and the mirror's address.
    podman_options: tuple[str, ...] = ()
    has_excerpt: bool = False  # Its only apt source is a few packages on the mirror, which is quick to read.
    is_isolated: bool = False  # It gets a network namespace of its own, with no way out.

    @property
    def boot_script(self) -> str:
        return (RECIPES / f"{self.boot_recipe}.boot.sh").read_text() if self.boot_recipe else ""


def _server(base: str) -> str:
    return layer(base, "server", PUBLIC_KEY=ssh.public_key())


def _debian12() -> str:
    return _server(from_registry("debian:12") or bootstrap("bookworm", SERVER_PACKAGES))


def _debian13() -> str:
    return _server(from_registry("debian:13") or bootstrap("trixie", SERVER_PACKAGES))


def _arm64() -> str:
    return _server(bootstrap("bookworm", SERVER_PACKAGES, "arm64"))


def _fresh() -> str:
    return layer(from_registry("debian:12") or bootstrap("bookworm", ("make", "python3", "sudo")), "fresh")


def _vm() -> str:
    return layer(_debian12(), "vm", MIRROR_NAME=MIRROR_NAME)


def _hardened() -> str:
    return layer(_debian12(), "hardened")


def _ubuntu_stand_in(release: str, codename: str) -> str:
    return layer(_debian12(), "ubuntu", RELEASE=release, CODENAME=codename)


def _ubuntu2204() -> str:
    real = from_registry("ubuntu:22.04")
    return _server(real) if real else _ubuntu_stand_in("22.04", "jammy")


def _rpm_stand_in(packages: str, release_package: str, releasever: str) -> str:
    provides = ("/bin/sh", "glibc", "system-release", f"system-release(releasever) = {releasever}")
    system = build_rpm(Package(release_package, f"{releasever}-1", provides=provides), DISTRIBUTION_KEY)
    key = DISTRIBUTION_KEY.armored
    return layer(_debian12(), "rpm", system.parent, PACKAGES=packages, DISTRIBUTION_KEY=key)


def _rhel9() -> str:
    return layer(_rpm_stand_in("dnf cpio", "redhat-release", "9"), "rhel9")


def _sles15() -> str:
    return layer(_rpm_stand_in("zypper", "sles-release", "15.6"), "sles15")


def _with_python(image: str, version: str) -> str:
    prefix = f"/opt/python{version}"
    return layer(image, "python", conda_python(version, prefix), PREFIX=prefix, VERSION=version)


def _jetson(ubuntu: str, l4t: str) -> str:
    return layer(ubuntu, "jetson", TEGRA_RELEASE=(RECIPES / "nv_tegra_release" / l4t).read_text().strip())


def _jetpack4() -> str:
    image = _jetson(_with_python(_ubuntu_stand_in("18.04", "bionic"), "3.6"), "32.5.1")
    [nsys] = jetpack4_packages("2020.5.3")
    return layer(image, "preinstall", build_deb(nsys).parent)


def _jetpack5() -> str:
    return _jetson(_with_python(_ubuntu_stand_in("20.04", "focal"), "3.8"), "35.2.1")


def _jetpack6() -> str:
    return _jetson(_ubuntu_stand_in("22.04", "jammy"), "36.4.3")


def _directory() -> str:
    return layer(_ubuntu2204(), "directory")


def _cluster() -> str:
    return layer(_debian12(), "cluster")


def _driveos() -> str:
    return layer(_ubuntu_stand_in("24.04", "noble"), "driveos")


DEVTOOLS_2204 = "devtools/repos/ubuntu2204/amd64"
DEVTOOLS_2404 = "devtools/repos/ubuntu2404/amd64"
CUDA_WSL = ("compute/cuda/repos/wsl-ubuntu/x86_64", "compute/cuda/repos/ubuntu2204/x86_64")
NOEXEC = tuple(f"--tmpfs={folder}:noexec,nosuid,nodev,mode=1777" for folder in ("/tmp", "/var/tmp"))

KINDS = {
    "debian12": Kind(_debian12, (DEVTOOLS_2204, "compute/cuda/repos/debian12/x86_64")),
    "debian13": Kind(_debian13, (DEVTOOLS_2404,)),
    "hardened": Kind(_hardened, (DEVTOOLS_2204,), podman_options=NOEXEC, has_excerpt=True),
    "arm64": Kind(_arm64, ("devtools/repos/ubuntu2204/arm64",), has_excerpt=True),
    "fresh": Kind(_fresh, (DEVTOOLS_2204,)),
    "vm": Kind(_vm, (DEVTOOLS_2204,)),
    "chroot": Kind(_vm, (DEVTOOLS_2204,)),
    "ubuntu2204": Kind(_ubuntu2204, (DEVTOOLS_2204,), has_excerpt=True),
    "ubuntu_full": Kind(_ubuntu2204, (DEVTOOLS_2204,)),
    "directory": Kind(_directory, (DEVTOOLS_2204,), has_excerpt=True),
    # It is privileged, to run containers of its own, and Slurm's ports are fixed.
    "cluster": Kind(_cluster, (), "cluster", podman_options=("--privileged",), is_isolated=True),
    "two_nodes": Kind(_cluster, (), "cluster_of_two", podman_options=("--privileged",), is_isolated=True),
    "systemd": Kind(_vm, ()),  # The VM's programs, in a container that does not boot them.
    "rhel9": Kind(_rhel9, ("devtools/repos/rhel9/x86_64", "baseos"), "rhel9"),
    "sles15": Kind(_sles15, ("compute/cuda/repos/sles15/x86_64", "baseos"), "sles15"),
    "wsl2": Kind(_ubuntu2204, (DEVTOOLS_2204, *CUDA_WSL), "wsl2", has_excerpt=True),
    "jetpack4": Kind(_jetpack4, ("jetson/common/dists/r32.5",), "jetson", has_excerpt=True),
    "jetpack5": Kind(_jetpack5, ("jetson/common/dists/r35.2",), "jetson", has_excerpt=True),
    # The server build is on offer to these two, so that a test can see it declined.
    "jetpack6": Kind(_jetpack6, ("jetson/common/dists/r36.4", DEVTOOLS_2204), "jetson", has_excerpt=True),
    "driveos": Kind(_driveos, (DEVTOOLS_2404,), has_excerpt=True),
}
