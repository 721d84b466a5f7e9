"""Name rpm packages, and look into .rpm files."""

import os
import re
from pathlib import Path
from typing import List, NamedTuple

from ..._common import commands
from ..._common.errors import BadFile
from .manager import QUERY_SECONDS, Offer


class Rpm(NamedTuple):
    name: str
    edition: str  # [epoch:]version-release
    arch: str

    @property
    def version(self) -> str:
        """Without the epoch, as the host's facts give it."""
        return self.edition.rpartition(":")[2]

    @property
    def spec(self) -> str:
        """The one form that dnf, zypper and rpm all take for exactly this package."""
        return f"{self.name}-{re.sub('^0:', '', self.edition)}.{self.arch}"


def query(path: str, template: str) -> str:
    """Reading needs no trust; the package manager checks the signature when it installs."""
    argv = ["rpm", "--query", "--nosignature", "--nomanifest", "--queryformat", template, "--package", path]
    return commands.output_of(argv, QUERY_SECONDS)


def identify(path: str) -> Rpm:
    return Rpm(*query(path, "%{NAME} %{EPOCHNUM}:%{VERSION}-%{RELEASE} %{ARCH}").split())


def contents(path: str) -> List[str]:
    return query(path, "[%{FILENAMES}\n]").splitlines()


def extract(package: Path, destination: Path) -> None:
    """Older rpm has only rpm2cpio, and container images often lack cpio."""
    has_cpio = commands.find("cpio")
    pipe = "rpm2cpio - | cpio --extract --make-directories" if has_cpio else "rpm2archive - | tar -xz"
    commands.output_of(
        ["sh", "-c", f'cd "$1" && <"$0" {pipe}', str(package), str(destination)], QUERY_SECONDS
    )


def check_whole(path: str) -> None:
    digests = commands.run(["rpmkeys", "--checksig", "--nosignature", path], QUERY_SECONDS)
    if digests.status != 0:
        name = os.path.basename(path)
        raise BadFile(f"{name} is not a whole rpm package: {digests.problem.replace(path, name)}")


def examine(path: str, host_arch: str) -> Offer:
    check_whole(path)
    name, package = os.path.basename(path), identify(path)
    if package.arch not in ("noarch", host_arch):
        raise BadFile(f"{name} is for {package.arch}, and this host is {host_arch}")
    builds = re.findall(r"/target-linux-([^/\s]+)/nsys$", "\n".join(contents(path)), re.MULTILINE)
    return Offer(package.name, package.version, package.spec, name, sorted(set(builds)))
