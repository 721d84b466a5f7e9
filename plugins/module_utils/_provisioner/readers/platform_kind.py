"""Detect the kind of machine (PC, Arm server, Jetson or DriveOS), and any container, WSL or chroot."""

import os
import re
from pathlib import Path
from typing import Optional

from ..._common.files import ROOT, read_text
from ..types.machine import Platform, PlatformKind
from .system import parse_os_release

CONTAINER_FILES = {"run/.containerenv": "podman", ".dockerenv": "docker", ".singularity.d": "apptainer"}


def describe(arch: str, kernel_release: str, root: Path = ROOT) -> Platform:
    model = read_text(root / "proc/device-tree/model").strip("\0\n ")
    model = model or read_text(root / "sys/class/dmi/id/product_name").strip()
    soc = re.search(r"nvidia,(tegra\d+)", read_text(root / "proc/device-tree/compatible"))
    l4t = re.match(r"\W*R(\d+)\b.*?REVISION: *([\d.]*\d)", read_text(root / "etc/nv_tegra_release"))
    driveos = _driveos_release(root, model)

    if driveos is not None:
        kind: PlatformKind = "driveos"
    elif l4t or soc:
        kind = "jetson"
    else:
        kind = "sbsa" if arch == "aarch64" else "generic"

    # WSL2's kernel also runs Docker Desktop's containers, which have nothing else of WSL.
    wsl2_kernel = "microsoft-standard" in kernel_release.lower()
    return {
        "kind": kind,
        "arch": arch,
        "model": model or None,
        "soc": soc.group(1) if soc else None,
        "l4t": ".".join(l4t.groups()) if l4t else None,
        "driveos": driveos,
        "container": _container(root),
        "wsl2": wsl2_kernel or os.path.isdir(root / "run/WSL"),
        "wsl1": kernel_release.endswith("-Microsoft"),
        "chroot": _in_chroot(root),
    }


def _driveos_release(root: Path, model: str) -> Optional[str]:
    if os.path.exists(root / "etc/driveos-release"):
        return parse_os_release(read_text(root / "etc/driveos-release")).get("VERSION_ID", "")
    if re.search(r"DGX.Spark|GB10", model):
        return None  # an Arm server, though it can carry DriveOS's version file
    version = read_text(root / "etc/nvidia/version-ubuntu-rootfs.txt").strip()
    if version or os.path.isdir(root / "etc/nvidia/rootfilesystem-manifest"):
        return version
    return None


def _container(root: Path) -> Optional[str]:
    """Name the container engine, by the same signs as systemd-detect-virt."""
    for mark, engine in CONTAINER_FILES.items():
        if os.path.exists(root / mark):
            return engine
    init_environment = read_text(root / "proc/1/environ")
    named = re.search(r"(?:^|\0)container=([\w-]+)", init_environment)
    engine = named.group(1) if named else read_text(root / "run/systemd/container").strip()
    if "KUBERNETES_SERVICE_HOST=" in init_environment:
        engine = engine or "kubernetes"
    # systemd counts WSL as a container, but its kernel is the user's to set.
    return engine if engine not in ("", "wsl") else None


def _in_chroot(root: Path) -> bool:
    if not os.path.exists(root / "proc/self"):
        return True  # no booted system goes without /proc
    try:
        return not os.path.samefile(root, root / "proc/1/root")
    except OSError:
        # Only root may look there. A root folder that is no mount point gives a chroot away too.
        mount_points = [line.split()[4] for line in read_text(root / "proc/self/mountinfo").splitlines()]
        return "/" not in mount_points
