"""The kinds of host: each one's image, and the repositories that the mirror serves for it."""

from collections.abc import Callable
from typing import NamedTuple

from . import ssh
from .images import bootstrap, from_registry, layer

SERVER_PACKAGES = ("ca-certificates", "openssh-server", "python3", "sudo")


class Kind(NamedTuple):
    image: Callable[[], str]
    repositories: tuple[str, ...]


def _server(base: str) -> str:
    return layer(base, "server", PUBLIC_KEY=ssh.public_key())


def _debian12() -> str:
    return _server(from_registry("debian:12") or bootstrap("bookworm", SERVER_PACKAGES))


def _debian13() -> str:
    return _server(from_registry("debian:13") or bootstrap("trixie", SERVER_PACKAGES))


def _ubuntu2204() -> str:
    if real := from_registry("ubuntu:22.04"):
        return _server(real)
    return layer(_debian12(), "ubuntu", RELEASE="22.04", CODENAME="jammy")


def _fresh() -> str:
    return layer(from_registry("debian:12") or bootstrap("bookworm", ("make", "python3", "sudo")), "fresh")


def _vm() -> str:
    return layer(_debian12(), "vm")


KINDS = {
    "debian12": Kind(_debian12, ("devtools/repos/ubuntu2204/amd64",)),
    "debian13": Kind(_debian13, ("devtools/repos/ubuntu2404/amd64",)),
    "ubuntu2204": Kind(_ubuntu2204, ("devtools/repos/ubuntu2204/amd64",)),
    "fresh": Kind(_fresh, ("devtools/repos/ubuntu2204/amd64",)),
    "vm": Kind(_vm, ("devtools/repos/ubuntu2204/amd64",)),
}
