"""Choose a GPU on which to test a profiler: by default one that is idle and drives no display."""

import glob
import re
from typing import Dict, List, NamedTuple, Optional

from ..._common.files import read_number
from ..readers.gpu import find_smi, run_smi
from ..readers.surroundings import X_SOCKETS
from .request import Request

VISIBLE = "CUDA_VISIBLE_DEVICES"
# A container does not see other containers' processes, so their memory has to give them away.
MAX_IDLE_MIB = 64
TEGRA_LOAD = ("/sys/devices/gpu.0/load", "/sys/devices/platform/gpu.0/load")


class Gpu(NamedTuple):
    uuid: Optional[str]  # None for a Tegra's
    display: bool
    busy: bool


class NoGpu(Exception):
    """No GPU may be used. ``args`` are the reason, and "busy" or "display" if a setting would allow one."""


def for_user(environment: Dict[str, str], request: Request) -> Optional[str]:
    """Return the UUID of a GPU that the user's programs would see, or None to leave the choice to CUDA."""
    gpus = list_gpus()
    if VISIBLE in environment and any(gpu.uuid for gpu in gpus):
        named = [word.strip() for word in environment[VISIBLE].split(",") if word.strip()]
        gpus = [
            gpu
            for index, gpu in enumerate(gpus)
            if any(word == str(index) or str(gpu.uuid).startswith(word) for word in named)
        ]
        if not gpus:  # it names a MIG instance, or hides every GPU, which the proof must then show
            return None
    return choose(gpus, allow_busy=request.allow_busy, allow_display=request.allow_display).uuid


def has_mig() -> bool:
    smi = find_smi()
    return bool(smi and re.search(r"(?m)^\s+MIG ", run_smi(smi, "-L").stdout))


def list_gpus() -> List[Gpu]:
    """Say how each GPU is being used: from sysfs on a Tegra, and elsewhere from nvidia-smi."""
    loads = [load for load in map(read_number, TEGRA_LOAD) if load is not None]
    smi = find_smi()
    if loads or not smi:
        display = bool(glob.glob(f"{X_SOCKETS}/X*"))
        return [Gpu(None, display, busy=not display and any(loads))]

    def ask(query: str) -> str:
        output = run_smi(str(smi), query, "--format=csv,noheader,nounits")
        if output.status != 0:
            raise NoGpu(f"nvidia-smi cannot say whether a GPU is idle: {output.problem}", None)
        return output.stdout

    return parse(ask("--query-gpu=uuid,display_active,memory.used"), ask("--query-compute-apps=gpu_uuid"))


def parse(gpus: str, compute_apps: str) -> List[Gpu]:
    found = []
    for uuid, display_active, mebibytes in re.findall(r"^(GPU-\S+), ([^,]+), (\d*)", gpus, re.MULTILINE):
        display = display_active == "Enabled"
        holds_memory = not display and int(mebibytes or 0) > MAX_IDLE_MIB
        found.append(Gpu(uuid, display, busy=uuid in compute_apps or holds_memory))
    return found


def choose(gpus: List[Gpu], *, allow_busy: bool, allow_display: bool) -> Gpu:
    free = [gpu for gpu in gpus if allow_busy or not gpu.busy]
    if not gpus:
        raise NoGpu("nvidia-smi shows this user no GPU", None)
    if not free:
        raise NoGpu("every GPU is in use", "busy")
    safe = [gpu for gpu in free if allow_display or not gpu.display]
    if not safe:
        raise NoGpu("the GPU drives a display, which this proof could freeze", "display")
    return min(safe, key=lambda gpu: (gpu.busy, gpu.display))
