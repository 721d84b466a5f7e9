"""Describe the host's NVIDIA GPUs and their driver, from the PCI bus, /proc and nvidia-smi."""

import glob
import os
import re
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

from ..._common import as_user, commands
from ..._common.files import ROOT, only_root_can_change, read_text
from ..types.machine import Driver, Gpu
from .libraries import api_version

NVIDIA_VENDOR = "0x10de"
DISPLAY_CLASS = "0x03"
SMI_SECONDS = 15
SMI_ELSEWHERE = ("/usr/lib/wsl/lib/nvidia-smi", "/usr/local/nvidia/bin/nvidia-smi")  # WSL2, Kubernetes
WSL_LIBCUDA = "/usr/lib/wsl/lib/libcuda.so.1"
# Through one of these CUDA reaches a GPU: the desktop driver's, and Tegra's.
DEVICES = ("/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu/igpu0/ctrl")
# Each of these is there only with a driver, whoever installed it. libcuda alone shows nothing:
# Debian's nsys brings it to hosts that have no GPU.
DRIVER_MARKS = (
    "/proc/driver/nvidia/version",
    "/dev/nvidiactl",
    "/usr/bin/nvidia-uninstall",
    WSL_LIBCUDA,
    "/etc/nv_tegra_release",
    "/var/lib/dkms/nvidia*",
    "/lib/modules/*/kernel/drivers/video/nvidia.ko*",
    "/lib/modules/*/extra/nvidia.ko*",
    "/lib/modules/*/updates/dkms/nvidia*.ko*",
)


def driver_marks() -> List[str]:
    return sorted(path for pattern in DRIVER_MARKS for path in glob.glob(pattern))


def find_smi() -> Optional[str]:
    return commands.find("nvidia-smi") or next(filter(os.path.isfile, SMI_ELSEWHERE), None)


def run_smi(smi: str, *arguments: str) -> commands.Output:
    """Run nvidia-smi, but not as root if an ordinary user can change the file."""

    def ask() -> Dict[str, Any]:
        return dict(commands.run([smi, *arguments], SMI_SECONDS)._asdict())

    if only_root_can_change(smi):
        return commands.Output(**ask())
    (answer,) = as_user.run_jobs([(as_user.unprivileged_account(), ask)], SMI_SECONDS + 5)
    return commands.Output(None, "", answer["error"]) if "error" in answer else commands.Output(**answer)


def describe() -> Tuple[Driver, List[Gpu]]:
    smi = find_smi()
    listing = _query(smi) if smi else None
    smis_version, seen = parse_smi(listing.stdout if listing and listing.status == 0 else "")
    version = loaded_driver() or smis_version
    under_wsl = ["/dev/dxg"] if os.path.exists(WSL_LIBCUDA) else []  # WSL2 has that node with any GPU
    driver: Driver = {
        "version": version,
        "cuda": _drivers_cuda() if version else None,
        "loaded": bool(version),
        "device": next(filter(os.path.exists, (*DEVICES, *under_wsl)), None),
        "marks": driver_marks(),
        "smi_error": listing.problem if listing and listing.status != 0 else None,
    }
    return driver, merge(on_the_bus(), seen)


def _drivers_cuda() -> Optional[str]:
    """Ask libcuda for the newest CUDA that the driver supports. That needs no cuInit, and so wakes no GPU."""
    number = api_version("libcuda.so.1", "cuDriverGetVersion", as_user.unprivileged_account())
    major, rest = divmod(number, 1000)
    return f"{major}.{rest // 10}" if major else None


def _query(smi: str) -> commands.Output:
    fields = "--query-gpu=pci.bus_id,driver_version,name"
    output = run_smi(smi, fields + ",compute_cap", "--format=csv,noheader")
    if "compute_cap" in output.stdout + output.stderr:  # older drivers refuse the field by name
        output = run_smi(smi, fields, "--format=csv,noheader")
    return output


def parse_smi(text: str) -> Tuple[Optional[str], List[Gpu]]:
    """Return the driver's version and the GPUs from nvidia-smi's CSV."""
    rows = re.findall(r"^\w*(\w{4}:\w\w:\w\w\.\w), ([\d.]+), ([^,\n]+)(?:, (\d+\.\d+))?", text, re.MULTILINE)
    return rows[0][1] if rows else None, [
        Gpu(
            bus=bus.lower(), pci_id=None, name=name, compute_capability=capability or None, kernel_driver=None
        )
        for bus, _driver, name, capability in rows
    ]


def loaded_driver(root: Path = ROOT) -> Optional[str]:
    version = re.search(r"NVRM version:.*?\s(\d+\.[\d.]+)\s", read_text(root / "proc/driver/nvidia/version"))
    return version.group(1) if version else None


def on_the_bus(root: Path = ROOT) -> List[Gpu]:
    gpus: List[Gpu] = []
    for device in sorted((root / "sys/bus/pci/devices").glob("*")):
        is_nvidia = read_text(device / "vendor").strip() == NVIDIA_VENDOR
        if is_nvidia and read_text(device / "class").startswith(DISPLAY_CLASS):
            information = read_text(root / "proc/driver/nvidia/gpus" / device.name / "information")
            model = re.search(r"^Model:\s*(.+)", information, re.MULTILINE)
            bound = device / "driver"
            gpus.append(
                {
                    "bus": device.name,
                    "pci_id": read_text(device / "device").strip(),
                    "name": model.group(1).strip() if model else None,
                    "compute_capability": None,
                    "kernel_driver": os.path.basename(os.readlink(bound)) if bound.is_symlink() else None,
                }
            )
    return gpus


def merge(on_bus: List[Gpu], seen_by_smi: List[Gpu]) -> List[Gpu]:
    """Join both lists: WSL2 shows its GPU to nvidia-smi only, and a host without a driver on the bus only."""
    gpus = {gpu["bus"]: gpu for gpu in on_bus}
    for gpu in seen_by_smi:
        known = gpus.get(gpu["bus"], gpu)
        gpus[gpu["bus"]] = {**gpu, "pci_id": known["pci_id"], "kernel_driver": known["kernel_driver"]}
    return list(gpus.values())
