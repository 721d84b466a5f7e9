"""What the mirror's repositories hold, unless a test says otherwise."""

from typing import Literal, NamedTuple

from .nsys import Nsys
from .package import Package
from .signing import Key

NVIDIA_KEY = Key("nvidia")
DISTRIBUTION_KEY = Key("distribution")

REAL_RELEASES = ("2022.4.2", "2023.4.4")
DEB_DEPENDS = ("libc6", "libglib2.0-0", "libelf1", "libgssapi-krb5-2", "libssl3", "libstdc++6", "zlib1g")
RPM_DEPENDS = ("glibc", "glib2")


class Repository(NamedTuple):
    layout: Literal["flat", "suite", "rpm"]
    key_file: str
    packages: list[Package]
    key: Key = NVIDIA_KEY


def nsys_packages(
    *releases: str,
    bare: Literal["meta", "virtual"] | None = "meta",
    depends: tuple[str, ...] = DEB_DEPENDS,
    **traits,
) -> list[Package]:
    """Return a package for each release, with the `traits` of Nsys.

    Whether NVIDIA's bare name is a metapackage or a virtual one is not known, so `bare` offers both.
    """
    packages = []
    for release in sorted(releases):
        nsys = Nsys(release, **traits)
        provides = (nsys.product,) if bare == "virtual" else ()
        name = f"{nsys.product}-{release}"
        packages.append(Package(name, nsys.version, nsys.arch, depends, provides, nsys=nsys))
    if bare == "meta":
        newest = packages[-1]
        packages.append(Package(newest.nsys.product, newest.version, newest.arch, depends=(newest.name,)))
    return packages


def jetpack4_packages(*releases: str) -> list[Package]:
    return nsys_packages(*releases, bare=None, tegra_target="target-linux-armv8")


def _jetpack_packages(release: str, metapackage: str) -> list[Package]:
    [nsys] = nsys_packages(
        release, bare=None, product="nsight-systems", tegra_target="target-linux-tegra-armv8"
    )
    return [nsys, Package(metapackage, depends=(nsys.name,))]


def _cuda_packages(depends: tuple[str, ...]) -> list[Package]:
    tools = nsys_packages(*REAL_RELEASES, bare=None, depends=depends, product="nsight-systems")
    return [*tools, Package("nvidia-driver-580", "580.65.06-1"), Package("cuda-drivers", "580.65.06-1")]


def _jetson(packages: list[Package]) -> Repository:
    return Repository("suite", "../../../jetson-ota-public.asc", packages)


STOCK = {
    "devtools/repos/ubuntu2204/amd64": Repository("flat", "nvidia.pub", nsys_packages(*REAL_RELEASES)),
    "devtools/repos/ubuntu2404/amd64": Repository("flat", "nvidia.pub", nsys_packages(*REAL_RELEASES)),
    "devtools/repos/ubuntu2204/arm64": Repository(
        "flat", "nvidia.pub", nsys_packages("2022.4.2", arch="arm64")
    ),
    "devtools/repos/rhel9/x86_64": Repository(
        "rpm", "nvidia.pub", nsys_packages(*REAL_RELEASES, depends=RPM_DEPENDS)
    ),
    "compute/cuda/repos/rhel9/x86_64": Repository("rpm", "D42D0685.pub", []),
    "compute/cuda/repos/sles15/x86_64": Repository("rpm", "D42D0685.pub", _cuda_packages(RPM_DEPENDS)),
    "compute/cuda/repos/ubuntu2204/x86_64": Repository("flat", "3bf863cc.pub", _cuda_packages(DEB_DEPENDS)),
    "compute/cuda/repos/wsl-ubuntu/x86_64": Repository("flat", "3bf863cc.pub", _cuda_packages(DEB_DEPENDS)),
    "jetson/common/dists/r32.5": _jetson(jetpack4_packages("2020.5.3")),
    "jetson/common/dists/r35.2": _jetson(_jetpack_packages("2022.5.2", "nvidia-nsight-sys")),
    "jetson/common/dists/r36.4": _jetson(_jetpack_packages("2024.5.4", "nvidia-nsight-systems")),
    # The rpm stand-ins' own distribution, with the dependency that they lack and, for bundles, those they
    # have.
    "baseos": Repository(
        "rpm",
        "key.asc",
        [Package("glib2", "2.68.4-1"), Package("base-system", provides=("/bin/sh", "glibc"))],
        DISTRIBUTION_KEY,
    ),
}
