"""Hosts that are podman containers."""

import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import ssh
from .host import Host
from .images import PODMAN_RUN
from .shell import free_port

ALLOW_PERF_EVENTS = ("--cap-add=PERFMON", "--security-opt=seccomp=unconfined")


def unique_name(name: str) -> str:
    return f"bed-{name}-{uuid.uuid4().hex[:8]}"


@contextmanager
def running(
    container: str, image: str, options: Sequence[str], boot: str, log: Path
) -> Iterator[subprocess.Popen]:
    """Run a container that lives as long as its input stays open, so a killed test leaves none behind."""
    argv = [
        *(*PODMAN_RUN, "--rm", f"--name={container}", "--hostname=localhost", "--cap-add=AUDIT_WRITE"),
        *(*options, image, "bash", "-ec", f"{boot}\nread -r || true"),
    ]
    with (
        log.open("w") as output,
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=output, stderr=output) as process,
    ):
        yield process


@contextmanager
def start(name: str, image: str, folder: Path, options: Sequence[str]) -> Iterator[Host]:
    """Start a container on this machine's network, with an sshd on loopback."""
    port = free_port()
    boot = f"mkdir -p /run/sshd; /usr/sbin/sshd -o ListenAddress=127.0.0.1:{port}"
    log = folder / "container.log"
    with running(unique_name(name), image, ("--network=host", *options), boot, log) as process:
        host = Host(name, ssh.login_variables(port))
        host.wait_for_login(process, log, seconds=60)
        yield host
