"""Signing keys, in files on the host and in an rpm database."""

import contextlib
import glob
import re
from pathlib import Path
from typing import Dict, Iterable
from urllib.parse import unquote, urlsplit

from ..._common import commands
from . import keys
from .manager import LOCK_SECONDS

Keyring = Dict[str, bytes]  # by fingerprint
VARIABLE = re.compile(r"\$(?:\w+|\{[^}]*\})")


def in_files(addresses: Iterable[str]) -> Keyring:
    """What ``file:`` addresses may hold. Only dnf knows all its variables, so one stands for any text."""
    found: Keyring = {}
    for address in addresses:
        pattern = VARIABLE.sub("*", glob.escape(unquote(urlsplit(address).path)))
        for path in sorted(glob.glob(pattern)):
            with contextlib.suppress(OSError, ValueError, IndexError):  # nor can dnf import that one
                found.update(keys.split_keys(Path(path).read_bytes()))
    return found


def trusted_by_host() -> Keyring:
    listing = commands.run(["rpm", "--query", "--queryformat", "%{DESCRIPTION}\n", "gpg-pubkey"])
    return keys.split_keys(listing.stdout.encode()) if listing.status == 0 else {}


def armored(keyring: Keyring) -> bytes:
    """A block for each key: older rpm imports only the first key of a block."""
    return b"".join(map(keys.armored, keyring.values()))


def trust(keyring: Keyring, database: Path, folder: Path) -> None:
    if keyring:
        staged = folder / "import.asc"
        staged.write_bytes(armored(keyring))
        commands.output_of(["rpmkeys", "--dbpath", str(database), "--import", str(staged)], LOCK_SECONDS)


def vouch_for(path: str, database: Path) -> bool:
    """Whether a key in the database signed the package. An unsigned one passes with "digests OK" alone."""
    verdict = commands.run(["rpmkeys", "--dbpath", str(database), "--checksig", path], LOCK_SECONDS)
    return verdict.status == 0 and verdict.stdout.rstrip().endswith("signatures OK")
