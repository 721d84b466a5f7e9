"""The type that describes one of NVIDIA's tools, such as nsys: its packages, its paths, the releases to
avoid, and the words for its test. catalog.py has one for each tool.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._common.catalog import LAYOUTS, Layout, ToolName
from ..._common.release import Release
from .release_rule import Limits


def has_tool(names: Collection[str], *tools: ToolName) -> bool:
    """Whether any of the tools is among the names. Unlike ``in``, this lets mypy check them."""
    return any(tool in names for tool in tools)


class GpuProof(NamedTuple):
    """The words for the result of a tool's test on the GPU, which passes if it counts at least one event."""

    success: str  # {} stands for that count
    failure: str
    can_freeze_display: bool = False


@dataclass(frozen=True)
class Tool:
    name: ToolName
    label: str
    nvidia_package: str  # a pattern for the names of NVIDIA's packages, without the release at their end
    usual_path: str  # where such a package puts it, for check mode's forecast
    debian_package: str | None = None  # the package of Debian and Ubuntu, if it has another name
    debian_path: str | None = None  # where that puts it, if not in /usr/bin
    aliases: tuple[str, ...] = ()  # other names for it in the settings
    follows_cuda: bool = False  # its releases are numbered as CUDA's are
    is_discontinued: bool = False  # so the distribution's package is no fallback
    alternative: bool = False  # NVIDIA's packages register its command with update-alternatives
    needs_launcher: bool = False  # it looks for its files beside $0, so a link would break it
    needs_counters: bool = False
    opens_reports_of: ToolName | None = None
    gpu_proof: GpuProof | None = None  # a tool without one is a GUI, whose libraries must resolve
    limits: Limits = ()

    @property
    def layout(self) -> Layout:
        return LAYOUTS[self.name]

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(self.layout.commands)

    @property
    def packages(self) -> str:
        """A pattern for its packages' names. The group ``release`` has any release in such a name."""
        release = r"-(?P<release>\d+-\d+)" if self.follows_cuda else r"(?:-(?P<release>20\d\d(?:\.\d+)+))?"
        return "|".join(filter(None, (self.nvidia_package + release, self.debian_package)))

    def match(self, package_name: str) -> re.Match[str] | None:
        return re.fullmatch(self.packages, package_name)

    @property
    def prefixes(self) -> list[str]:
        """How the names of its packages start, for searching a repository."""
        return [
            re.split(r"[^a-z0-9-]", name)[0] for name in (self.nvidia_package, self.debian_package) if name
        ]

    @property
    def version_setting(self) -> str:
        return "profiling_nsys_version" if self.name == "nsys" else "profiling_tool_versions"

    def release(self, version: str | None) -> Release | None:
        try:
            return (Release.of_cuda if self.follows_cuda else Release.of)(version or "")
        except ValueError:
            return None
