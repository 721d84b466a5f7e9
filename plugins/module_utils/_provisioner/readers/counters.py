"""Read who may use the GPU's performance counters, and give the text of the files that open them.

An option of the driver opens them to everybody. From driver R610, a device node can open them to one group.
"""

import os
import re
import stat
from pathlib import Path
from typing import Dict, List, Optional

from ..._common.files import ROOT, read_text
from ..types.machine import Counters, Node, OptionAssignment
from . import initramfs
from .accounts import group_name
from .sysctl import drop_in_files

OPTION = "NVreg_RestrictProfilingToAdminUsers"
# modprobe passes options on in the order of the files' names, and the kernel keeps the last value.
OPTION_FILE = "/etc/modprobe.d/zz-gpulab-profiling.conf"
COMMAND_LINE = "/proc/cmdline"
MODPROBE_FOLDERS = ("etc/modprobe.d", "usr/local/lib/modprobe.d", "usr/lib/modprobe.d", "lib/modprobe.d")
# Debian and old Ubuntu rename the module's file, and modprobe looks options up by that name.
MODULE_FILE = re.compile(r"(?:^|/)(nvidia(?:[-_](?:current|tesla|legacy|open|\d+x*))*)\.ko\S*:", re.MULTILINE)

CAPABILITY = "/proc/driver/nvidia/capabilities/profiler-device"
GRANT_SCRIPT = "/usr/local/libexec/gpulab-profiling-counters"
GRANT_UNIT = "/etc/systemd/system/gpulab-profiling-counters.service"
GRANT_ENABLED = "/etc/systemd/system/multi-user.target.wants/gpulab-profiling-counters.service"


def option_file(modules: List[str], value: int) -> str:
    lines = [f"options {module} {OPTION}={value}\n" for module in modules]
    return "# Written by gpulab.profiling. 0 opens the GPU's counters to every user.\n" + "".join(lines)


def grant_files(group: str) -> Dict[str, str]:
    """Return a script and a unit that give the group the node at each boot, as its number can change."""
    script = f"""\
#!/bin/sh -e
# Written by gpulab.profiling: opens the GPU's counters to one group.
[ -e {CAPABILITY} ] || modprobe nvidia
major=$(sed -n 's/^ *\\([0-9]*\\) nvidia-caps$/\\1/p' /proc/devices)
minor=$(sed -n 's/^DeviceFileMinor: //p' {CAPABILITY})
node=/dev/nvidia-caps/nvidia-cap$minor
# As nvidia-modprobe makes it, which not every driver package has.
install -d -m 0755 /dev/nvidia-caps
[ -c "$node" ] || mknod -m 0400 "$node" c "$major" "$minor"
echo 'DeviceFileModify: 0' >>{CAPABILITY}
chgrp {group} "$node"
chmod 0440 "$node"
"""
    unit = f"""\
# Written by gpulab.profiling.
[Unit]
Description=Open the GPU's counters to the group {group}
After=systemd-modules-load.service nvidia-persistenced.service

[Service]
Type=oneshot
ExecStart={GRANT_SCRIPT}

[Install]
WantedBy=multi-user.target
"""
    return {GRANT_SCRIPT: script, GRANT_UNIT: unit}


def describe(root: Path = ROOT) -> Counters:
    live = re.search(r"^RmProfilingAdminOnly: (\d+)", read_text(root / "proc/driver/nvidia/params"), re.M)
    modules, option = module_names(root), root / OPTION_FILE[1:]
    written = option.stat().st_mtime if option.exists() else 0
    built = {image.name: image.stat().st_mtime for image in initramfs.images(root)}
    booted = re.search(r"^btime (\d+)", read_text(root / "proc/stat"), re.MULTILINE)
    return {
        "admin_only": int(live.group(1)) if live else None,
        "modules": modules,
        "assignments": assignments(modules, root),
        "option_file": read_text(option),
        "stale_initramfs": sorted(name for name, time in built.items() if time < written),
        "changed_since_boot": bool(written and booted and max([written, *built.values()]) > int(booted[1])),
        "nvgpu": any(os.path.exists(root / path) for path in ("dev/nvgpu", "dev/nvhost-gpu")),
        "grant_node": grant_node(root),
        "grant_files": {path: read_text(root / path[1:]) for path in (GRANT_SCRIPT, GRANT_UNIT)},
        "grant_enabled": os.path.islink(root / GRANT_ENABLED[1:]),
    }


def module_names(root: Path = ROOT) -> List[str]:
    """List the driver module's names in every kernel, as any may boot next. Without a driver: nvidia."""
    lists = "\n".join(map(read_text, root.glob("lib/modules/*/modules.dep")))
    return sorted(set(MODULE_FILE.findall(lists))) or ["nvidia"]


def assignments(modules: List[str], root: Path = ROOT) -> List[OptionAssignment]:
    """List what sets the option, in order of application. One for another module's name has no effect."""
    found = []
    for file in drop_in_files(MODPROBE_FOLDERS, root):
        text = read_text(root / file[1:]).replace("\\\n", "")
        for module, options in re.findall(r"^[ \t]*options[ \t]+(nvidia\S*)(.*)", text, re.MULTILINE):
            found += [(file, module, value) for value in _values(options)]
    for module, option in re.findall(r"(?:^|\s)(nvidia[\w-]*)\.(\S+)", read_text(root / COMMAND_LINE[1:])):
        found += [(COMMAND_LINE, module, value) for value in _values(option)]
    real = {module.replace("-", "_") for module in modules}
    return [
        {"file": file, "module": module, "value": value, "effective": module.replace("-", "_") in real}
        for file, module, value in found
    ]


def _values(options: str) -> List[int]:
    written = re.findall(rf"""(?:^|[\s"']){OPTION}=["']?(?:0[xX])?([0-9a-fA-F]+)""", options)
    return [min(int(digits, 16), 1) for digits in written]


def grant_node(root: Path = ROOT) -> Optional[Node]:
    """Describe the node that opens the counters, or None before R610. Until it is made, it has no group."""
    minor = re.search(r"^DeviceFileMinor: (\d+)", read_text(root / CAPABILITY[1:]), re.MULTILINE)
    if not minor:
        return None
    path = f"/dev/nvidia-caps/nvidia-cap{minor.group(1)}"
    if not os.path.exists(root / path[1:]):
        return {"path": path, "group": None, "mode": None}
    status = (root / path[1:]).stat()
    return {"path": path, "group": group_name(status.st_gid), "mode": stat.S_IMODE(status.st_mode)}


def is_granted_to(node: Node, group: str) -> bool:
    return node["group"] == group and node["mode"] == 0o440
