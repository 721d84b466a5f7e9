"""The bed listens on loopback only, and leaves nothing on the machine that runs the tests.

The fixture `bed` also looks at the listeners of every other test.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.bed import Bed, directory, machine
from tests.bed.images import PODMAN
from tests.bed.shell import AS_ROOT, REPOSITORY, run, wait_until

pytestmark = pytest.mark.slow

LISTEN_AS_NSYS_DOES = b"""
import os, socket, time
server = socket.create_server(("", 0))
if os.fork() == 0:
    os.closerange(0, 3)
    time.sleep(600)
"""
KEEP_A_BED = """
from tests.bed import Bed
with Bed() as bed:
    print(bed.start("systemd").container, bed.mirror.root, flush=True)
    input()
"""


def network():
    return machine.addresses(), machine.public_listeners()


def test_the_machines_addresses_and_public_listeners_stay_as_they_are():
    before = network()

    with Bed() as bed:
        cluster, client, chroot, fresh = bed.start_all("cluster", "directory", "chroot", "fresh")
        hosts = [cluster, client, chroot, fresh, bed.start("systemd", network="proxy")]
        directory.start(client, {"dora": 7000}, {})
        wait_until(lambda: cluster.run("srun true", "ann", check=False).returncode == 0, "Slurm", 90)
        for host in hosts:
            host.run("python3", stdin=LISTEN_AS_NSYS_DOES)
        ports = (bed.mirror.port, client.variables["ansible_port"], chroot.variables["ansible_port"])
        own = {f"127.0.0.1:{port}" for port in ports}

        assert network() == before
        assert own <= machine.listeners()

    assert network() == before
    assert own & machine.listeners() == set()


def test_a_public_listener_would_be_seen():
    """In a network namespace that has no way out."""
    look = (
        "import socket; from tests.bed import machine;"
        "kept = socket.create_server(('', 4000)); print(*machine.public_listeners())"
    )
    assert run(*AS_ROOT, "unshare", "--net", sys.executable, "-Bc", look, cwd=REPOSITORY) == "0.0.0.0:4000\n"


def test_a_bed_that_is_killed_leaves_no_folder_and_no_container():
    argv, pipe = [sys.executable, "-c", KEEP_A_BED], subprocess.PIPE
    with subprocess.Popen(argv, cwd=REPOSITORY, stdin=pipe, stdout=pipe, text=True) as keeper:
        container, mirror = keeper.stdout.readline().split()
        folder = Path(mirror).parents[1]
        assert (folder.exists(), container in run(*PODMAN, "ps")) == (True, True)

        keeper.kill()

    wait_until(lambda: not folder.exists(), "the folder to go", 60)
    wait_until(lambda: container not in run(*PODMAN, "ps", "--all"), "the container to go", 60)
