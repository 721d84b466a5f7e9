"""Tell the code behind `gpulab-profiling capture` what is known of the host, so that it can explain why a
recording lacks samples or kernels, or failed.
"""

from __future__ import annotations

from ..._common.findings import Finding
from ..._common.release import Release
from ..model.catalog import TOOLS
from .host import Host
from .proofs import causes, sampling
from .releases import limits


class CaptureHost:
    """Implements the protocol ``Host`` of the profiler's ``capture_problems.py``, without importing it."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.has_gpu, self.is_tegra = bool(host.facts["driver"]["device"]), host.is_tegra
        self.perf_event_paranoid = host.facts["kernel"]["perf_event_paranoid"]["live"]
        self.how_to_allow_sampling = sampling.lower_the_level(host, self.perf_event_paranoid)
        self.gui_release = host.settings.nsys_gui_version

    def known_cause(self, output: str, evidence: str) -> Finding | None:
        return causes.by_message(self._host, output, evidence)

    def release_faults(self, tool: str, release: Release, effect: str) -> list[str]:
        rules = limits.against(release, limits.rules_for(self._host, TOOLS[tool]))
        return [rule.reason for rule in rules if rule.effect == effect]
