"""Tell an NVIDIA GPU's generation (Volta ...) and chip (gv100 ...) from its compute capability or PCI id."""

from __future__ import annotations

from ....module_utils._provisioner.types.machine import Gpu
from ..._common.release import numbers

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
# ncu's names for the chips of each compute capability.
CHIPS: dict[tuple[int, ...], tuple[str, ...]] = {
    (7, 0): ("gv100",),
    (7, 2): ("gv11b",),
    (7, 5): ("tu102", "tu104", "tu106", "tu116", "tu117"),
    (8, 0): ("ga100",),
    (8, 6): ("ga102", "ga103", "ga104", "ga106", "ga107"),
    (8, 7): ("ga10b",),
    (8, 9): ("ad102", "ad103", "ad104", "ad106", "ad107"),
    (9, 0): ("gh100",),
    (10, 0): ("gb100", "gb102"),
    (10, 1): ("gb10b",),  # Thor, until CUDA 13 numbered it 11.0
    (10, 3): ("gb110", "gb112"),
    (11, 0): ("gb10b",),
    (12, 0): ("gb202", "gb203", "gb205", "gb206", "gb207"),
    (12, 1): ("gb20b", "gb20c"),
}
KNOWN_CHIPS = {name for names in CHIPS.values() for name in names}
# Within Blackwell, ncu gained chips one by one. Each has a block of 64 ids in the PCI ID database.
CHIP_BY_PCI_BLOCK = {0x2D00: "gb206", 0x2D80: "gb207", 0x2E00: "gb20b", 0x3180: "gb110", 0x31C0: "gb110"}
TEGRA = {
    "tegra210": "maxwell",
    "tegra186": "pascal",
    "tegra194": "volta",
    "tegra234": "ampere",
    "tegra264": "blackwell",
}


def generation(gpu: Gpu) -> str | None:
    if capability := numbers(gpu["compute_capability"]):
        reached = [name for name, first in FIRST_CAPABILITY.items() if first <= capability]
    else:
        reached = [name for first, name in FIRST_PCI_ID.items() if first <= int(gpu["pci_id"] or "0", 16)]
    return reached[-1] if reached else None


def chips(gpu: Gpu) -> tuple[str, ...] | None:
    """List the chips that the GPU may be: empty if it is newer than the table, None if that is unknown."""
    exact = CHIP_BY_PCI_BLOCK.get(int(gpu["pci_id"] or "0", 16) & ~0x3F)
    capability = numbers(gpu["compute_capability"])
    if exact:
        return (exact,)
    return CHIPS.get(capability, ()) if capability >= min(CHIPS) else None
