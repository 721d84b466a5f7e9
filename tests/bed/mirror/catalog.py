"""What NVIDIA's repositories hold, unless a test says otherwise."""

from typing import Literal

from .nsys import Nsys
from .package import Package

REAL_RELEASES = ("2022.4.2", "2023.4.4")
DEB_DEPENDS = ("libc6", "libglib2.0-0", "libelf1", "libgssapi-krb5-2", "libssl3", "libstdc++6", "zlib1g")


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


STOCK = {
    "devtools/repos/ubuntu2204/amd64": nsys_packages(*REAL_RELEASES),
    "devtools/repos/ubuntu2404/amd64": nsys_packages(*REAL_RELEASES),
}
