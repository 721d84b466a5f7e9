"""The one throwaway key that logs in to every host."""

import shlex
from pathlib import Path

from .cache import cached
from .shell import run

# Hosts come and go on the same ports, so their keys are not remembered.
OPTIONS = (
    *("-o", "StrictHostKeyChecking=no"),
    *("-o", "UserKnownHostsFile=/dev/null"),
    *("-o", "IdentitiesOnly=yes"),
    *("-o", "LogLevel=ERROR"),
)


def private_key() -> Path:
    return cached("ssh-key", _generate) / "key"


def public_key() -> str:
    return private_key().with_suffix(".pub").read_text().strip()


def login_variables(port: int, *options: str) -> dict:
    """Return the inventory variables for an sshd on loopback."""
    return {
        "ansible_host": "127.0.0.1",
        "ansible_port": port,
        "ansible_user": "admin",
        "ansible_ssh_private_key_file": str(private_key()),
        "ansible_ssh_common_args": shlex.join((*OPTIONS, *options)),
    }


def _generate(folder: Path) -> None:
    run("ssh-keygen", "-t", "ed25519", "-N", "", "-C", "test bed", "-f", folder / "key")
