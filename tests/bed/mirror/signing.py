"""Throwaway RSA keys."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..cache import cached
from ..shell import run


@dataclass(frozen=True)
class Key:
    """Each owner's name stands for one key, made on first use."""

    owner: str

    @property
    def fingerprint(self) -> str:
        return (self._folder / "fingerprint").read_text()

    @property
    def armored(self) -> str:
        return (self._folder / "public.asc").read_text()

    @contextmanager
    def unlocked(self) -> Iterator[dict[str, str]]:
        """Yield an environment in which gpg signs with this key."""
        with _empty_keyring() as environment:
            run("gpg", "--batch", "--import", self._folder / "secret.asc", env=environment)
            yield environment

    @property
    def _folder(self) -> Path:
        return cached(f"key-{self.owner}", _generate, self.owner)


@contextmanager
def _empty_keyring() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        environment = os.environ | {"GNUPGHOME": home}
        try:
            yield environment
        finally:
            run("gpgconf", "--kill", "gpg-agent", env=environment)


def _generate(folder: Path, owner: str) -> None:
    with _empty_keyring() as environment:

        def gpg(*arguments: str) -> str:
            return run("gpg", "--batch", "--armor", "--passphrase=", *arguments, env=environment)

        gpg("--quick-generate-key", f"Test bed ({owner}) <{owner}@bed.test>", "rsa3072", "sign", "never")
        (folder / "public.asc").write_text(gpg("--export"))
        (folder / "secret.asc").write_text(gpg("--export-secret-keys"))
        listing = gpg("--list-keys", "--with-colons").splitlines()
        (folder / "fingerprint").write_text(next(row.split(":")[9] for row in listing if row[:4] == "fpr:"))
