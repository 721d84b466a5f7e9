"""Build .deb files."""

import tempfile
from pathlib import Path

from ..cache import cached
from ..shell import run
from .package import Package


def build_deb(package: Package) -> Path:
    [deb] = cached(f"deb-{package.name}", _build, package, package.recipe).glob("*.deb")
    return deb


def _build(folder: Path, package: Package, _recipe: tuple) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        root.chmod(0o755)
        package.lay_out(root)
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(_control(package))
        for name, command in (("postinst", package.after_install), ("prerm", package.before_removal)):
            (root / "DEBIAN" / name).write_text(f"#!/bin/sh\nset -e\n{command}\n")
            (root / "DEBIAN" / name).chmod(0o755)
        packer = "-Zxz" if package.nsys and package.nsys.whole else "-Zzstd"
        run("dpkg-deb", "--root-owner-group", packer, "-z1", "--build", root, folder / _file_name(package))


def _control(package: Package) -> str:
    fields = {
        "Package": package.name,
        "Version": package.version,
        "Architecture": package.arch,
        "Maintainer": "Test bed <packages@bed.test>",
        "Depends": ", ".join(package.depends),
        "Provides": ", ".join(package.provides),
        "Conflicts": ", ".join(package.conflicts),
        "Description": "Built for tests",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def _file_name(package: Package) -> str:
    if package.nsys and package.nsys.product.endswith("-cli"):
        # As at NVIDIA, the name does not follow from the package's.
        return f"NsightSystems-linux-cli-public-{package.version}.deb"
    return f"{package.name}_{package.version}_{package.arch}.deb"
