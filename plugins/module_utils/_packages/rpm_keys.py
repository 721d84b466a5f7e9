"""Signing keys: fetch them, and keep them in an rpm database."""

import http.client
from pathlib import Path
from typing import Dict

from ansible.module_utils import urls

from .. import _commands
from .._errors import SourceUnavailable
from . import keys
from .manager import LOCK_SECONDS, Access

Keyring = Dict[str, bytes]  # by fingerprint


def fetch(url: str, access: Access, folder: Path) -> bytes:
    user, password = access.login
    ca_bundle = access.ca_bundle(folder)
    try:
        with urls.open_url(
            url,
            url_username=user,
            url_password=password,
            force_basic_auth=bool(user),
            unredirected_headers=["Authorization"],
            ca_path=str(ca_bundle) if ca_bundle else None,
            timeout=access.timeout,
        ) as response:
            return bytes(response.read())
    except (OSError, ValueError, http.client.HTTPException, urls.ConnectionError) as error:
        raise SourceUnavailable(f"cannot fetch {url}: {error}") from error


def trusted_by_host() -> Keyring:
    listing = _commands.run(["rpm", "--query", "--queryformat", "%{DESCRIPTION}\n", "gpg-pubkey"])
    return keys.split_keys(listing.stdout.encode()) if listing.status == 0 else {}


def armored(keyring: Keyring) -> bytes:
    """A block for each key: older rpm imports only the first key of a block."""
    return b"".join(map(keys.armored, keyring.values()))


def trust(keyring: Keyring, database: Path, folder: Path) -> None:
    if keyring:
        staged = folder / "import.asc"
        staged.write_bytes(armored(keyring))
        _commands.output_of(["rpmkeys", "--dbpath", str(database), "--import", str(staged)], LOCK_SECONDS)


def vouch_for(path: str, database: Path) -> bool:
    """Whether a key in the database signed the package. An unsigned one passes with "digests OK" alone."""
    verdict = _commands.run(["rpmkeys", "--dbpath", str(database), "--checksig", path], LOCK_SECONDS)
    return verdict.status == 0 and verdict.stdout.rstrip().endswith("signatures OK")
