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
from .network import Network
from .shell import tethered

ALLOW_PERF_EVENTS = ("--cap-add=PERFMON", "--security-opt=seccomp=unconfined")
# SYS_PACCT lets a test ask the kernel which of the container's processes have crashed.
CAPABILITIES = "--cap-add=AUDIT_WRITE,MKNOD,SYS_PACCT"
SSHD = "/usr/sbin/sshd"


def unique_name(name: str) -> str:
    return f"bed-{name}-{uuid.uuid4().hex[:8]}"


def running(
    container: str, image: str, options: Sequence[str], boot: str, log: Path
) -> AbstractContextManager[subprocess.Popen]:
    argv = [
        *(*PODMAN_RUN, "--rm", f"--name={container}", "--hostname=localhost", CAPABILITIES),
        *(*options, image, "bash", "-ec", f"{boot}\nread -r || true"),
    ]
    return tethered(argv, log)


@contextmanager
def start(
    name: str, image: str, folder: Path, options: Sequence[str], boot: str, network: Network | None
) -> Iterator[Host]:
    """Start a container on the bed's network, or with none and SSH carried by podman exec."""
    container = unique_name(name)
    boot += "\nmkdir -p /run/sshd"
    if network is None:
        network_option = "--network=none"
        entrance = shlex.join([*PODMAN, "exec", "--interactive", container, SSHD, "-i"])
        # The address is never looked up; it keeps Ansible's shared connections apart.
        variables = ssh.login_variables(22, "-o", f"ProxyCommand={entrance}") | {"ansible_host": container}
    else:
        network_option, port = network.podman_option, network.exposed_port()
        boot += f"\n{SSHD} -o ListenAddress=127.0.0.1:{port}"
        variables = ssh.login_variables(port)
    log = folder / "container.log"
    with running(container, image, (network_option, *options), boot, log) as process:
        host = Host(name, variables, container=container)
        host.wait_for_login(process, log, seconds=120)
        yield host
