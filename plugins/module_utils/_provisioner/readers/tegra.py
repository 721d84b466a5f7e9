"""Read who may use the debug and profiler nodes of a Jetson's GPU, and give the udev rules that open them."""

import glob
import os
import stat
from typing import List

from ..._common.files import read_text
from ..types.machine import Node, Tegra
from .accounts import group_name

NODE_NAMES = ("dbg", "prof", "prof-ctx", "prof-dev", "ctxsw")
NODE_PATTERNS = (
    *(f"/dev/nvhost-{name}-gpu" for name in NODE_NAMES),
    *(f"/dev/nvgpu/*/{name}" for name in NODE_NAMES),
    "/dev/tegra-soc-hwpm",
)
# Sorts after L4T's 99-tegra-devices.rules, which keeps these nodes for root on older releases.
RULES_FILE = "/etc/udev/rules.d/99-zz-gpulab-profiling.rules"
NODE_MODE = 0o660


def udev_rules(group: str) -> str:
    matches = (
        'KERNEL=="{}"'.format("|".join(f"nvhost-{name}-gpu" for name in NODE_NAMES)),
        'SUBSYSTEM=="nvidia-gpu-v2|nvidia-pci-gpu-v2", KERNEL=="{}"'.format("|".join(NODE_NAMES)),
        'KERNEL=="tegra-soc-hwpm"',
    )
    rules = [f'{match}, GROUP="{group}", MODE="{NODE_MODE:04o}"\n' for match in matches]
    return "# Written by gpulab.profiling: opens the GPU's debug nodes to a group.\n" + "".join(rules)


def debug_nodes() -> List[Node]:
    nodes: List[Node] = []
    for path in sorted(path for pattern in NODE_PATTERNS for path in glob.glob(pattern)):
        status = os.lstat(path)
        if stat.S_ISCHR(status.st_mode):
            nodes.append(
                {"path": path, "group": group_name(status.st_gid), "mode": stat.S_IMODE(status.st_mode)}
            )
    return nodes


def is_open_to(node: Node, group: str) -> bool:
    return node["group"] == group and (node["mode"] or 0) & NODE_MODE == NODE_MODE


def describe() -> Tegra:
    return {"debug_nodes": debug_nodes(), "udev_rules": read_text(RULES_FILE)}
