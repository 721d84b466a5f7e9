"""The hosts for captures: one that is set up, with an old nsys and two small disks, and a cluster."""

import pytest

from tests.bed import Bed
from tests.bed.mirror import real_tools
from tests.bed.shell import BedError, wait_until

from ..support import TRAIN, left_by_captures, set_up
from . import cluster

OLD = "2023.4.4"
SMALL_DISKS = {"/small": "100m", "/tiny": "8m"}


def use(host, release):
    """Point the host's nsys at that release, as set-up does. None is the current one."""
    target = f"/opt/{release}/target-linux-x64/nsys" if release else "$(cat /srv/current)"
    host.run(f"ln -sf {target} /usr/local/bin/nsys")


@pytest.fixture(scope="package")
def shared_host():
    options = [
        f"--volume={real_tools.nsys(OLD, 'amd64')}:/opt/{OLD}:ro",
        *(f"--tmpfs={disk}:size={size},mode=1777,exec" for disk, size in SMALL_DISKS.items()),
    ]
    with Bed() as bed:
        started = bed.start("ubuntu2204", podman_options=options)
        started.variables["profiling_users"] = ["ann"]
        set_up(started, prove="never")
        started.put("/srv/train.py", TRAIN)
        started.run("realpath /usr/local/bin/nsys >/srv/current")
        yield started


@pytest.fixture
def host(shared_host):
    variables = dict(shared_host.variables)
    yield shared_host
    shared_host.variables = variables
    use(shared_host, None)
    try:
        wait_until(lambda: not left_by_captures(shared_host), "the capture's processes to end", 10)
    except BedError:
        pytest.fail(f"A capture has left these behind:\n{left_by_captures(shared_host)}")
    finally:
        shared_host.run("kill -KILL -1", "ann", check=False)
        shared_host.run("rm -rf /small/* /tiny/* /tmp/*gpulab* /tmp/.gpulab* /tmp/injection_*; true")


@pytest.fixture(scope="package")
def shared_cluster():
    with Bed() as bed:
        yield cluster.start(bed)


@pytest.fixture
def login_node(shared_cluster):
    yield shared_cluster
    cluster.assert_nothing_is_left(shared_cluster)
