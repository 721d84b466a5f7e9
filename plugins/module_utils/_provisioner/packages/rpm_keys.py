"""Read the OpenPGP keys that sign rpm packages, from files or rpm's database, and import them into it."""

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
    """Read the keys at ``file:`` addresses. Only dnf knows all its $variables, so each matches any text."""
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
    """Encode the keys for rpm, in a block each: older rpm imports only the first key of a block."""
    return b"".join(map(keys.armored, keyring.values()))


def trust(keyring: Keyring, database: Path, folder: Path) -> None:
    if keyring:
        staged = folder / "import.asc"
        staged.write_bytes(armored(keyring))
        commands.output_of(["rpmkeys", "--dbpath", str(database), "--import", str(staged)], LOCK_SECONDS)


def is_signed(path: str, database: Path) -> bool:
    """Say whether a key in the database signed the package. An unsigned one gets only "digests OK"."""
    verdict = commands.run(["rpmkeys", "--dbpath", str(database), "--checksig", path], LOCK_SECONDS)
    return verdict.status == 0 and verdict.stdout.rstrip().endswith("signatures OK")
