"""A newcomer's machine: no sshd and no Ansible, driven by podman exec."""

import io
import ssl
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .container import running, unique_name
from .host import Host
from .images import PODMAN
from .pythons import pip_configuration, pip_settings
from .release import tracked_files
from .shell import REPOSITORY

# Not the system's bundle, which installing ca-certificates would overwrite.
CA_BUNDLE = "/etc/pip-ca-bundle.crt"


@dataclass
class FreshHost(Host):
    def clone(self, user: str = "admin") -> str:
        """Copy in what a clone would hold if the work tree were committed, and return its path."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name in tracked_files():
                tar.add(REPOSITORY / name, name, recursive=False)
        unpacked = self.run("mkdir clone && cd clone && tar -x && pwd", user, stdin=archive.getvalue())
        return unpacked.stdout.strip()

    def _argv(self, command: str, user: str) -> list[str]:
        login = ("runuser", "--login", user, "--command", command)
        return [*PODMAN, "exec", "--interactive", self.container, *login]


@contextmanager
def start(name: str, image: str, folder: Path, options: Sequence[str]) -> Iterator[FreshHost]:
    host = FreshHost(name, {}, container=unique_name(name))
    log = folder / "container.log"
    with running(host.container, image, options, "", log) as process:
        host.wait_for_login(process, log, seconds=60)
        share_route_to_pypi(host)
        yield host


def share_route_to_pypi(host: Host) -> None:
    host.put(CA_BUNDLE, Path(pip_settings().get("cert") or ssl.get_default_verify_paths().cafile))
    host.put("/etc/pip.conf", pip_configuration(CA_BUNDLE))
