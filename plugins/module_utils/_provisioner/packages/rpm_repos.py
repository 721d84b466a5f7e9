"""Read and write .repo files, whose format dnf and zypper share."""

import configparser
from pathlib import Path
from string import Template
from typing import Dict, List

from ..._common.errors import without_credentials
from ..._common.files import ROOT, read_text

Repository = Dict[str, str]
DNF_FOLDER = Path("/etc/yum.repos.d")
ZYPPER_FOLDER = Path("/etc/zypp/repos.d")
FALSE = ("0", "no", "false", "off")


def enabled(text: str) -> Dict[str, Repository]:
    """Parse a .repo file into its enabled repositories, by id. Raises configparser.Error."""
    parser = configparser.RawConfigParser(strict=False, delimiters=("=",))
    parser.read_string(text)
    return {
        name: dict(parser[name])
        for name in parser.sections()
        if parser[name].get("enabled", "1").lower() not in FALSE
    }


def dnf_defaults(root: Path = ROOT) -> Repository:
    """Read from dnf.conf the options that a repository has unless it sets them."""
    try:
        return enabled(read_text(root / "etc/dnf/dnf.conf")).get("main", {})
    except configparser.Error:  # dnf says what is wrong with it
        return {}


def render(repositories: Dict[str, Repository]) -> bytes:
    lines = []
    for name, options in repositories.items():
        lines.append(f"[{name}]")
        lines += [f"{option}={value}".replace("\n", "\n ") for option, value in options.items()]
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, as it may hold a password."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_bytes(content)


def key_addresses(repository: Repository) -> List[str]:
    return repository.get("gpgkey", "").replace(",", " ").split()


def key_files(repository: Repository) -> List[str]:
    """List the repository's keys that are local files, as a distribution's own are."""
    return [address for address in key_addresses(repository) if address.startswith("file:")]


def location(repository: Repository, variables: Dict[str, str]) -> str:
    """Return the repository's first address without its login or query, where SUSE keeps access tokens."""
    addresses = " ".join(repository.get(option, "") for option in ("baseurl", "mirrorlist", "metalink"))
    first = next(iter(addresses.replace(",", " ").split()), "")
    return without_credentials(Template(first).safe_substitute(variables)).partition("?")[0].rstrip("/")
