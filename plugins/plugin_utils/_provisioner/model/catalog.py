"""The table of NVIDIA's tools: each one's packages and paths, and the releases to avoid on which hardware.
module_utils/_common/catalog.py has the half that hosts need: where a tool's files lie, and how to test it.
"""

from __future__ import annotations

from ..._common.release import Release, numbers
from .release_rule import ANY, Condition, Effect, Limits, Rule, Topic, since, until
from .tool import GpuProof, Tool


def on_gpu(*generations: str) -> Condition:
    return lambda host: bool(set(host.gpu_generations) & set(generations))


def on_chip(*names: str) -> Condition:
    return lambda host: any(chips and set(chips) <= set(names) for chips in host.gpu_chips)


def on_driver(first: int, below: int = 10_000) -> Condition:
    return lambda host: first <= host.driver_series < below


def on_driver_cuda(first: str, below: str = "1000") -> Condition:
    return lambda host: numbers(first) <= (host.driver_cuda or ()) < numbers(below)


def too_old(ampere: str, hopper: str, blackwell: str, effect: Effect, topic: Topic | None = None) -> Limits:
    """Rule out the releases from before the first CUDA for each GPU generation: 11.0, 11.8 and 12.8."""
    return (
        (on_gpu("ampere"), until(ampere, "it predates Ampere GPUs", effect, topic)),
        (on_gpu("ada", "hopper"), until(hopper, "it predates Ada and Hopper GPUs", effect, topic)),
        (on_gpu("blackwell"), until(blackwell, "it predates Blackwell GPUs", effect, topic)),
    )


_VOLTA_OR_OLDER = on_gpu("kepler", "maxwell", "pascal", "volta")
_POWER: Limits = ((lambda host: host.arch == "ppc64le", since("2024.2", "2024.2 drops IBM Power")),)
# The CUDA Toolkit's release notes.
_CUDA: Limits = (
    (on_gpu("kepler"), since("12", "CUDA 12 drops Kepler GPUs")),
    (_VOLTA_OR_OLDER, since("13", "CUDA 13 drops Volta and older GPUs")),
    *too_old("10.2", "11.7", "12.7", "forbid"),
)


def _between(first: str, last: str, reason: str, effect: Effect) -> Rule:
    return Rule(reason, Release.of(first), Release.of(last), effect)


def _lacks_cupti(last: str, cuda: str) -> Rule:
    """Discourage an nsys older than the driver's CUDA: with its old CUPTI it may record no kernels."""
    return until(last, f"it predates CUDA {cuda}, which the driver has", topic="cupti")


_BREAKS_BACKTRACES = Rule(
    "the 2020.5 CLI has a regression that breaks backtraces on Tegra; 2020.4 and 2021.1 do not",
    first=Release.of("2020.5"),
    last=Release.of("2020.5"),
    effect="known_bad",
    remedy="Download the Tegra edition of 2021.1 from NVIDIA, list it in profiling_files, and upgrade the "
    "GUI too. Or upgrade to JetPack 4.6.",
)
NSYS = Tool(
    name="nsys",
    label="nsys",
    nvidia_package="nsight-systems(?:-cli)?",
    usual_path="/opt/nvidia/{product}/{release}/target-linux-{target}/nsys",
    debian_path="/usr/lib/{triplet}/nsight-systems/target-linux-{target}/nsys",
    aliases=("nsight_systems",),
    alternative=True,
    gpu_proof=GpuProof("the report holds the kernel", "no report holds the kernel"),
    limits=(
        # Nsight Systems release notes. When Maxwell and Kepler went is not stated; no later than Pascal.
        (_VOLTA_OR_OLDER, since("2025.4", "2025.4 drops Volta and older GPUs")),
        *_POWER,
        # Installation Guide 2026.2, which names 410.48 as the oldest driver.
        (on_driver(1, below=410), since("2026", "releases from 2026 need driver 410.48")),
        # NVIDIA's answer in its developer forum, for JetPack 4.5.1.
        (lambda host: host.is_tegra, _BREAKS_BACKTRACES),
        # Seen in 6 of 9 captures on Debian 12 at a load of 9.
        (lambda _host: True, _between("2022.4", "2022.4", "it often hangs on a busy machine", "stopgap")),
        *too_old("2020.2", "2022.3", "2024.5", "discourage"),
        (on_driver_cuda("11.8", below="12.4"), _lacks_cupti("2022.3", "11.8")),
        (on_driver_cuda("12.4", below="12.6"), _lacks_cupti("2023.3", "12.4")),
        (on_driver_cuda("12.6", below="12.8"), _lacks_cupti("2024.4", "12.6")),
        (on_driver_cuda("12.8", below="13"), _lacks_cupti("2024.5", "12.8")),
        (lambda host: on_driver_cuda("13")(host) or on_driver(580)(host), _lacks_cupti("2025.3.1", "13")),
    ),
)
_TOOLS = (
    NSYS,
    Tool(
        name="ncu",
        label="ncu",
        nvidia_package="nsight-compute",
        usual_path="/opt/nvidia/nsight-compute/{release}/ncu",
        aliases=("nsight_compute",),
        needs_counters=True,
        gpu_proof=GpuProof("counted {} instructions", "it read no counter", can_freeze_display=True),
        # Nsight Compute's release notes, and what --list-chips prints in 2025.1.1, 2025.2.1 and 2025.3.1.
        limits=(
            (on_gpu("kepler", "maxwell"), Rule("ncu supports no GPU older than Pascal", ANY)),
            (on_gpu("pascal"), since("2020.1", "2020.1 drops Pascal GPUs")),
            (on_gpu("volta"), since("2025.3", "2025.3 drops Volta GPUs", "chip")),
            *too_old("2019.5", "2022.2", "2024.3", "forbid", "chip"),
            (on_chip("gb206", "gb20b", "gb20c"), until("2025.1", "it predates this chip", "forbid", "chip")),
            (on_chip("gb110", "gb112", "gb207"), until("2025.2", "it predates this chip", "forbid", "chip")),
            *_POWER,
            (on_driver(1, below=450), since("2020.1", "releases from 2020.1 need a driver for CUDA 11")),
            (on_driver_cuda("11", "12"), since("2022.4", "releases from 2022.4 need a driver for CUDA 12")),
            (on_driver_cuda("12", "13"), since("2025.3", "releases from 2025.3 need a driver for CUDA 13")),
            (lambda host: host.glibc < (2, 28), since("2026", "2026.1 needs glibc 2.28")),
            (on_driver(460), _between("2020.1", "2020.2.1", "it fails on cooperative launches", "known_bad")),
        ),
    ),
    Tool(
        name="cuda_gdb",
        label="cuda-gdb",
        nvidia_package="cuda-gdb",
        usual_path="/usr/local/cuda-{release}/bin/cuda-gdb",
        debian_package="nvidia-cuda-gdb",
        aliases=("cuda_gdbserver",),
        follows_cuda=True,
        needs_launcher=True,
        gpu_proof=GpuProof("stopped in the kernel", "it did not stop in the kernel", can_freeze_display=True),
        limits=_CUDA,
    ),
    Tool(
        name="compute_sanitizer",
        label="compute-sanitizer",
        nvidia_package="cuda-sanitizer",
        usual_path="/usr/local/cuda-{release}/compute-sanitizer/compute-sanitizer",
        debian_package="nvidia-cuda-toolkit",
        follows_cuda=True,
        gpu_proof=GpuProof("caught the write out of bounds", "it missed the write out of bounds"),
        limits=_CUDA,
    ),
    Tool(
        name="cupti",
        label="CUPTI",
        nvidia_package="cuda-cupti",
        usual_path="/usr/local/cuda-{release}/extras/CUPTI/lib64/libcupti.so",
        debian_package="libcupti-dev",
        debian_path="/usr/lib/{triplet}/libcupti.so",
        follows_cuda=True,
        gpu_proof=GpuProof("a subscriber got {} callbacks", "a subscriber got no callback"),
        limits=_CUDA,
    ),
    # A GUI comes after the tool whose reports it opens, and is chosen after it.
    Tool(
        name="nsys_ui",
        label="nsys-ui",
        nvidia_package="nsight-systems",
        usual_path="/opt/nvidia/nsight-systems/{release}/host-linux-{host}/nsys-ui",
        alternative=True,
        opens_reports_of="nsys",
        limits=_POWER,
    ),
    Tool(
        name="ncu_ui",
        label="ncu-ui",
        nvidia_package="nsight-compute",
        usual_path="/opt/nvidia/nsight-compute/{release}/ncu-ui",
        opens_reports_of="ncu",
    ),
    Tool(
        name="graphics",
        label="Nsight Graphics",
        nvidia_package=r"nsight-graphics-for-\w+",
        usual_path="/opt/nvidia/{product}/{release}/host/linux-desktop-nomad-{host}/ngfx-ui",
        aliases=("nsight_graphics",),
        needs_counters=True,
    ),
    Tool(
        name="nvvp",
        label="nvvp",
        nvidia_package="cuda-nvvp",
        usual_path="/usr/local/cuda-{release}/bin/nvvp",
        debian_package="nvidia-visual-profiler",
        aliases=("nvprof",),
        follows_cuda=True,
        is_discontinued=True,
        needs_launcher=True,
        limits=(
            (
                on_gpu("ampere", "ada", "hopper", "blackwell"),
                Rule("nvvp and nvprof refuse Ampere and newer GPUs; use nsys and ncu", ANY),
            ),
            (
                lambda host: (host.toolkit_cuda or ANY) >= (13,),
                Rule("CUDA 13 has no nvvp and nvprof; use nsys and ncu", ANY),
            ),
            *_CUDA,
        ),
    ),
)
TOOLS: dict[str, Tool] = {tool.name: tool for tool in _TOOLS}
