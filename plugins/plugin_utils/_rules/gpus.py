"""Which generation a GPU belongs to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._release import numbers

# Each generation's first compute capability, from the CUDA C++ Programming Guide.
FIRST_CAPABILITY = {
    "kepler": (3, 0),
    "maxwell": (5, 0),
    "pascal": (6, 0),
    "volta": (7, 0),
    "turing": (7, 5),
    "ampere": (8, 0),
    "ada": (8, 9),
    "hopper": (9, 0),
    "blackwell": (10, 0),
}
GENERATIONS = tuple(FIRST_CAPABILITY)
# For a host whose driver is not installed yet: the first id of each block in the PCI ID database.
FIRST_PCI_ID = {
    0x0FC0: "kepler",
    0x1340: "maxwell",
    0x15F0: "pascal",
    0x1600: "maxwell",
    0x1720: "pascal",
    0x1740: "maxwell",
    0x1B00: "pascal",
    0x1D80: "volta",
    0x1E00: "turing",
    0x2080: "ampere",
    0x2180: "turing",
    0x2200: "ampere",
    0x2300: "hopper",
    0x2400: "ampere",
    0x2680: "ada",
    0x2900: "blackwell",
}
TEGRA = {
    "tegra210": "maxwell",
    "tegra186": "pascal",
    "tegra194": "volta",
    "tegra234": "ampere",
    "tegra264": "blackwell",
}


def generation(gpu: Mapping[str, Any]) -> str | None:
    if gpu["compute_capability"]:
        reached = [
            name for name, first in FIRST_CAPABILITY.items() if first <= numbers(gpu["compute_capability"])
        ]
    else:
        reached = [name for first, name in FIRST_PCI_ID.items() if first <= int(gpu["pci_id"] or "0", 16)]
    return reached[-1] if reached else None
