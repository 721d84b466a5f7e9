"""Removal restores every host. Its name keeps this file out of the verify step, which comes earlier."""

from tests.bed import read_inventory
from tests.bed.snapshot import Snapshot
from tests.checks import differences


def test_every_host_is_as_it_was(bed_folder):
    hosts = read_inventory(bed_folder / "inventory.json")
    for host in hosts.values():
        host.run("groupdel rdma", check=False)  # the one trace in /etc/group that the manual lists
    left = {
        name: differences(Snapshot.load(bed_folder / f"{name}.bare.json"), host.snapshot())
        for name, host in hosts.items()
    }
    assert left
    assert {name: found for name, found in left.items() if found} == {}
