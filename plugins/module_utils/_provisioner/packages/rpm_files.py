"""Identify, verify, list and unpack .rpm files with rpm's own programs, without installing them."""

import os
import re
from pathlib import Path
from typing import List, NamedTuple

from ..._common import commands
from ..._common.errors import BadFile
from .manager import QUERY_SECONDS, Offer, nsys_builds


class Rpm(NamedTuple):
    name: str
    edition: str  # [epoch:]version-release
    arch: str

    @property
    def version(self) -> str:
        """The version and release without the epoch, as installed packages are reported."""
        return self.edition.rpartition(":")[2]

    @property
    def spec(self) -> str:
        """The one form that dnf, zypper and rpm all take for exactly this package."""
        return f"{self.name}-{re.sub('^0:', '', self.edition)}.{self.arch}"


def query(path: str, template: str) -> str:
    """Read fields of a package file. Its signature is the package manager's to check, at the install."""
    argv = ["rpm", "--query", "--nosignature", "--nomanifest", "--queryformat", template, "--package", path]
    return commands.output_of(argv, QUERY_SECONDS)


def identify(path: str) -> Rpm:
    return Rpm(*query(path, "%{NAME} %{EPOCHNUM}:%{VERSION}-%{RELEASE} %{ARCH}").split())


def contents(path: str) -> List[str]:
    return query(path, "[%{FILENAMES}\n]").splitlines()


def extract(package: Path, destination: Path) -> None:
    """Unpack a package with cpio if the host has it. Old rpm lacks rpm2archive, and containers lack cpio."""
    has_cpio = commands.find("cpio")
    pipe = "rpm2cpio - | cpio --extract --make-directories" if has_cpio else "rpm2archive - | tar -xz"
    commands.output_of(
        ["sh", "-c", f'cd "$1" && <"$0" {pipe}', str(package), str(destination)], QUERY_SECONDS
    )


def check_digests(path: str) -> None:
    digests = commands.run(["rpmkeys", "--checksig", "--nosignature", path], QUERY_SECONDS)
    if digests.status != 0:
        name = os.path.basename(path)
        raise BadFile(f"{name} is not a whole rpm package: {digests.problem.replace(path, name)}")


def examine(path: str, host_arch: str) -> Offer:
    """Describe a package file. Raises BadFile if it is damaged or for another architecture."""
    check_digests(path)
    name, package = os.path.basename(path), identify(path)
    if package.arch not in ("noarch", host_arch):
        raise BadFile(f"{name} is for {package.arch}, and this host is {host_arch}")
    return Offer(package.name, package.version, package.spec, name, nsys_builds("\n".join(contents(path))))
