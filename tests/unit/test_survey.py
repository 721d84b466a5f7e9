"""A survey simulates as little as it can, since each simulation costs a second or two."""

from types import SimpleNamespace

import pytest

from plugins.module_utils._provisioner.install import transaction
from plugins.module_utils._provisioner.packages.manager import Offer

VERSIONS = {
    "nsight-systems-cli-2025.9.1": "2025.9.1.5",
    "nsight-systems-2025.10.1": "2025.10.1.2",
    "nsight-systems-cli-2025.10.1": "2025.10.1.2",
    "nsight-compute-2024.3.2": "2024.3.2.3",
    "nsight-graphics": "2026.1",
}
PATTERNS = [r"nsight-systems.*", r"nsight-compute.*", r"nsight-absent"]


def surveyed(only):
    """The offers' names, each with whether the stand-in package manager was asked to simulate it."""
    asked = []
    manager = SimpleNamespace(
        offers=lambda _prefix: [Offer(name, version, name, "mirror") for name, version in VERSIONS.items()],
        simulate=lambda specs: asked.extend(specs) or [],
    )
    offers = transaction.list_offers(manager, "nsight-", only, PATTERNS)
    assert [offer["spec"] for offer in offers if offer["simulation"]] == asked
    return {offer["name"]: offer["spec"] in asked for offer in offers}


def test_only_the_newest_package_of_each_tool_is_simulated():
    assert surveyed(only=[]) == {
        "nsight-systems-cli-2025.9.1": False,
        "nsight-systems-2025.10.1": False,
        "nsight-systems-cli-2025.10.1": True,
        "nsight-compute-2024.3.2": True,
    }


@pytest.mark.parametrize("name", ["nsight-systems-cli-2025.9.1", "nsight-systems-2025.10.1"])
def test_a_package_that_is_asked_for_is_simulated(name):
    assert surveyed(only=[name]) == {name: True}
