"""A node image being built: the VM's tree, with an sshd running chrooted in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import ssh, vm
from .host import Host
from .images import RECIPES
from .mirror import MIRROR_NAME
from .network import Network
from .shell import AS_ROOT, tethered


@dataclass
class Chroot(Host):
    tree: Path


@contextmanager
def start(name: str, image: str, folder: Path, network: Network) -> Iterator[Chroot]:
    port = network.exposed_port()
    log = folder / "chroot.log"
    # The namespaces take every mount and process with them when the script ends.
    nsenter = (*AS_ROOT, "nsenter", f"--net={network.namespace}")
    unshare = ("unshare", "--mount", "--pid", "--fork", "--kill-child")
    script = ("bash", "-e", RECIPES / "chroot.boot.sh")
    with (
        vm.unpacked(image) as tree,
        tethered([*nsenter, *unshare, *script, tree, str(port), MIRROR_NAME], log) as process,
    ):
        host = Chroot(name, ssh.login_variables(port), tree)
        host.wait_for_login(process, log, seconds=60)
        yield host
