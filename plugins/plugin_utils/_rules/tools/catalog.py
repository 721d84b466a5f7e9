"""Each tool that has releases to choose among. Where its files lie is in module_utils' ``layouts``."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ....module_utils._host.layouts import LAYOUTS
from ..._release import Release

YEAR = r"(?:-(?P<release>20\d\d(?:\.\d+)+))?"


@dataclass(frozen=True)
class Tool:
    name: str
    label: str
    packages: str  # a pattern for its packages' names
    prefixes: tuple[str, ...]  # of those names, for asking a source
    usual_path: str  # where NVIDIA's package puts it, for check mode's forecast
    follows_cuda: bool = False  # its releases are numbered as CUDA's are
    alternative: bool = False  # NVIDIA's packages register its command with update-alternatives
    needs_launcher: bool = False  # it looks for its files beside $0, so a link would break it
    opens_reports_of: str | None = None
    shared_files: tuple[str, ...] = ()

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(LAYOUTS[self.name].commands)

    @property
    def version_setting(self) -> str:
        return "profiling_nsys_version" if self.name == "nsys" else "profiling_tool_versions"

    def release(self, version: str | None) -> Release | None:
        try:
            return (Release.of_cuda if self.follows_cuda else Release.of)(version or "")
        except ValueError:
            return None

    def match(self, package_name: str) -> re.Match[str] | None:
        return re.fullmatch(self.packages, package_name)


def _of_cuda(name: str, label: str, nvidias: str, debians: str, path: str, **traits: object) -> Tool:
    packages = rf"{nvidias}-(?P<release>\d+-\d+)|{debians}"
    usual_path = f"/usr/local/cuda-{{release}}/{path}"
    return Tool(name, label, packages, (nvidias, debians), usual_path, follows_cuda=True, **traits)  # type: ignore[arg-type]


_TOOLS = (
    Tool(
        "nsys",
        "nsys",
        f"nsight-systems(?:-cli)?{YEAR}",
        ("nsight-systems",),
        "/opt/nvidia/{product}/{release}/target-linux-{target}/nsys",
        alternative=True,
        shared_files=("/tmp/nvidia", "/tmp/nvidia/nsight_systems"),
    ),
    Tool(
        "ncu",
        "ncu",
        f"nsight-compute{YEAR}",
        ("nsight-compute",),
        "/opt/nvidia/nsight-compute/{release}/ncu",
        shared_files=("/tmp/nvidia", "/tmp/nvidia/nsight_compute", "/tmp/nsight-compute-lock"),
    ),
    _of_cuda(
        "cuda_gdb",
        "cuda-gdb",
        "cuda-gdb",
        "nvidia-cuda-gdb",
        "bin/cuda-gdb",
        needs_launcher=True,
        shared_files=("/tmp/cuda-dbg",),
    ),
    _of_cuda(
        "compute_sanitizer",
        "compute-sanitizer",
        "cuda-sanitizer",
        "nvidia-cuda-toolkit",
        "compute-sanitizer/compute-sanitizer",
    ),
    _of_cuda("cupti", "CUPTI", "cuda-cupti", "libcupti-dev", "extras/CUPTI/lib64/libcupti.so"),
    Tool(
        "nsys_ui",
        "nsys-ui",
        f"nsight-systems{YEAR}",
        ("nsight-systems",),
        "/opt/nvidia/nsight-systems/{release}/host-linux-{host}/nsys-ui",
        alternative=True,
        opens_reports_of="nsys",
    ),
    Tool(
        "ncu_ui",
        "ncu-ui",
        f"nsight-compute{YEAR}",
        ("nsight-compute",),
        "/opt/nvidia/nsight-compute/{release}/ncu-ui",
        opens_reports_of="ncu",
    ),
    Tool(
        "graphics",
        "Nsight Graphics",
        rf"nsight-graphics-for-\w+{YEAR}",
        ("nsight-graphics",),
        "/opt/nvidia/{product}/{release}/host/linux-desktop-nomad-{host}/ngfx-ui",
    ),
    _of_cuda("nvvp", "nvvp", "cuda-nvvp", "nvidia-visual-profiler", "bin/nvvp", needs_launcher=True),
)
# A GUI comes after the tool whose reports it opens, and is chosen after it.
TOOLS = {tool.name: tool for tool in _TOOLS}
NSYS = TOOLS["nsys"]
