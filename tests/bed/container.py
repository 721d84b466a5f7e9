"""Hosts that are podman containers."""

import shlex
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from . import ssh
from .host import Host
from .images import PODMAN, PODMAN_RUN
from .shell import free_port, tethered

ALLOW_PERF_EVENTS = ("--cap-add=PERFMON", "--security-opt=seccomp=unconfined")
SSHD = "/usr/sbin/sshd"


def unique_name(name: str) -> str:
    return f"bed-{name}-{uuid.uuid4().hex[:8]}"


def running(
    container: str, image: str, options: Sequence[str], boot: str, log: Path
) -> AbstractContextManager[subprocess.Popen]:
    argv = [
        *(*PODMAN_RUN, "--rm", f"--name={container}", "--hostname=localhost", "--cap-add=AUDIT_WRITE,MKNOD"),
        *(*options, image, "bash", "-ec", f"{boot}\nread -r || true"),
    ]
    return tethered(argv, log)


@contextmanager
def start(
    name: str, image: str, folder: Path, options: Sequence[str], boot: str, *, isolated: bool
) -> Iterator[Host]:
    """Start a container on this machine's network, or with none and SSH carried by podman exec."""
    container = unique_name(name)
    boot += "\nmkdir -p /run/sshd"
    if isolated:
        network = "--network=none"
        entrance = shlex.join([*PODMAN, "exec", "--interactive", container, SSHD, "-i"])
        # The address is never looked up; it keeps Ansible's shared connections apart.
        variables = ssh.login_variables(22, "-o", f"ProxyCommand={entrance}") | {"ansible_host": container}
    else:
        network = "--network=host"
        port = free_port()
        boot += f"\n{SSHD} -o ListenAddress=127.0.0.1:{port}"
        variables = ssh.login_variables(port)
    log = folder / "container.log"
    with running(container, image, (network, *options), boot, log) as process:
        host = Host(name, variables, container=container)
        host.wait_for_login(process, log, seconds=120)
        yield host
