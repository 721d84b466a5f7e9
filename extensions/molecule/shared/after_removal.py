"""Removal restores every host. Its name keeps this file out of the verify step, which comes earlier."""

from tests.bed import read_inventory
from tests.bed.snapshot import Snapshot
from tests.checks import differences


def test_every_host_is_as_it_was(bed_folder):
    left = {
        name: differences(Snapshot.load(bed_folder / f"{name}.bare.json"), host.snapshot())
        for name, host in read_inventory(bed_folder / "inventory.json").items()
    }
    assert left
    assert {name: found for name, found in left.items() if found} == {}
