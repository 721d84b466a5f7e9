import json
import os
from pathlib import Path

import pytest

from tests.bed import read_inventory


@pytest.fixture
def bed_folder():
    return Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "bed")


@pytest.fixture
def name(host):
    return host.backend.get_hostname()


@pytest.fixture
def machine(bed_folder, name):
    """The bed's handle on the host, which can log in as any user."""
    return read_inventory(bed_folder / "inventory.json")[name]


@pytest.fixture
def reported(bed_folder, name):
    """The host's entry in the report of the step check, converge or rerun."""
    return lambda step: json.loads((bed_folder / f"report-{step}/report.json").read_text())["hosts"][name]
