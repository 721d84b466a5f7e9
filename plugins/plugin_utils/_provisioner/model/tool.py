"""What the controller knows of a tool. ``catalog.py`` has one of these for each."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._common.catalog import LAYOUTS, Layout, ToolName
from ..._common.release import Release
from .release_rule import Limits


def has_tool(names: Collection[str], *tools: ToolName) -> bool:
    """Any of them. Unlike ``in``, this lets mypy check the names."""
    return any(tool in names for tool in tools)


class GpuProof(NamedTuple):
    """It passes when the count that the host's catalog names is above zero."""

    success: str  # {} stands for that count
    failure: str
    can_freeze_display: bool = False


@dataclass(frozen=True)
class Tool:
    name: ToolName
    label: str
    nvidias: str  # a pattern for the names of NVIDIA's packages, without the release at their end
    usual_path: str  # where such a package puts it, for check mode's forecast
    debians: str | None = None  # the package of Debian and Ubuntu, if it has another name
    debians_path: str | None = None  # where that puts it, if not in /usr/bin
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
        """A pattern for its packages' names."""
        release = r"-(?P<release>\d+-\d+)" if self.follows_cuda else r"(?:-(?P<release>20\d\d(?:\.\d+)+))?"
        return "|".join(filter(None, (self.nvidias + release, self.debians)))

    @property
    def prefixes(self) -> list[str]:
        """How those names start, for asking a source."""
        return [re.split(r"[^a-z0-9-]", name)[0] for name in (self.nvidias, self.debians) if name]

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
