"""Refuse a package install that would add, change or remove NVIDIA's GPU driver, or remove any package."""

import re
from typing import Iterable, List, Sequence

from ..._common.errors import DriverAtRisk, Failure
from ..readers import gpu, installed_packages
from ..readers.system import package_manager
from .manager import Change

KERNEL_SIDE = re.compile(
    r"cuda-drivers|kmod-nvidia|akmod-nvidia|nvidia-(open$|open[-:]|kmod|dkms|headless|l4t-)"
    r"|nvidia-.*(kernel-(dkms|source|open|\d)|-kmp-)|nvidia-([\w-]+-)?driver($|:|-\d|-G\d)"
    r"|linux-(modules|objects)-nvidia"
)
USER_SIDE = re.compile(
    r"libnvidia-(?!container|ml-dev)|libcuda1|libcudadebugger1|libnvcuvid|libnvoptix|lib(egl|gl|gles|glx)\d?-nvidia"
    r"|glx-(alternative-nvidia|diversions)|xserver-xorg-video-nvidia|xorg-x11-drv-nvidia"
    r"|nvidia-([\w-]+-)?(alternative|driver|installer-cleanup|legacy-check|support|smi|modprobe|persistenced"
    r"|kernel-common|kernel-support|firmware|utils|libs|gl-G\d|compute-G\d|video-G\d|fabric-?manager)"
)


def driver_packages(names: Iterable[str]) -> List[str]:
    return sorted(name for name in names if KERNEL_SIDE.match(name) or USER_SIDE.match(name))


def host_has_driver() -> bool:
    if gpu.driver_marks():
        return True
    return any(map(KERNEL_SIDE.match, installed_packages.packages(package_manager())))


def check(changes: Sequence[Change], *, has_driver: bool) -> List[str]:
    """Raise unless the simulated changes are safe. Return the driver's user-space packages among them.

    Only a host without a driver may gain those, as some profilers depend on them.
    """
    added = {change.name for change in changes if change.before is None}
    touched = driver_packages(change.name for change in changes)
    forbidden = [name for name in touched if has_driver or name not in added or KERNEL_SIDE.match(name)]
    if forbidden:
        raise DriverAtRisk(f"installing it would touch the GPU driver through {', '.join(forbidden)}")
    removed = sorted(change.name for change in changes if change.after is None)
    if removed:
        raise Failure(f"installing it would remove {', '.join(removed)}")
    return touched
