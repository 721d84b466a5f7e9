"""Which releases of nsys to avoid, and where."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._release import Release, numbers

if TYPE_CHECKING:
    from .host import Host

# forbid: never chosen. known_bad: only when pinned. discourage: only when nothing better is on offer.
EFFECTS = ("forbid", "known_bad", "discourage")


@dataclass(frozen=True)
class Rule:
    """Speaks against the releases from ``first`` to ``last``. A missing end is open."""

    reason: str
    first: Release | None = None
    last: Release | None = None
    effect: str = "forbid"

    def as_list(self) -> list[Any]:
        return [self.reason, self.first and list(self.first), self.last and list(self.last), self.effect]

    @classmethod
    def from_list(cls, stored: list[Any]) -> Rule:
        reason, first, last, effect = stored
        return cls(reason, first and Release(first), last and Release(last), effect)


def _from(first: str, reason: str) -> Rule:
    return Rule(reason, first=Release.of(first))


def _until(last: str, reason: str) -> Rule:
    return Rule(reason, last=Release.of(last), effect="discourage")


def _gpu(*generations: str) -> Callable[[Host], bool]:
    return lambda host: bool(host.gpu_generations & set(generations))


def _driver(first: int, below: int = 10_000) -> Callable[[Host], bool]:
    return lambda host: (first,) <= numbers(host.driver_version) < (below,)


TEGRA_REGRESSION = "the 2020.5 CLI has a regression that breaks backtraces on Tegra; 2020.4 and 2021.1 do not"

TABLE: tuple[tuple[Callable[[Host], bool], Rule], ...] = (
    # Nsight Systems release notes. When Maxwell and Kepler went is not stated; no later than Pascal.
    (_gpu("kepler", "maxwell", "pascal", "volta"), _from("2025.4", "2025.4 drops Volta and older GPUs")),
    (lambda host: host.arch == "ppc64le", _from("2024.2", "2024.2 drops IBM Power")),
    # Installation Guide 2026.2, which names 410.48 as the oldest driver.
    (_driver(1, below=410), _from("2026", "releases from 2026 need driver 410.48")),
    # NVIDIA's answer in its developer forum, for JetPack 4.5.1.
    (
        lambda host: host.is_tegra,
        Rule(TEGRA_REGRESSION, Release.of("2020.5"), Release.of("2020.5"), "known_bad"),
    ),
    # Inferred from the release that came with the first CUDA for each GPU: 11.0, 11.8 and 12.8.
    (_gpu("ampere"), _until("2020.2", "it predates Ampere GPUs")),
    (_gpu("ada", "hopper"), _until("2022.3", "it predates Ada and Hopper GPUs")),
    (_gpu("blackwell"), _until("2024.5", "it predates Blackwell GPUs")),
    # Likewise for each driver's CUDA. An older nsys falls back to its newest CUPTI and may record no kernels.
    (_driver(520, below=550), _until("2022.3", "it predates CUDA 11.8, and the driver does not")),
    (_driver(550, below=560), _until("2023.3", "it predates the driver's CUDA 12.4")),
    (_driver(560, below=570), _until("2024.4", "it predates the driver's CUDA 12.6")),
    (_driver(570, below=580), _until("2024.5", "it predates the driver's CUDA 12.8")),
    (_driver(580), _until("2025.3.1", "it predates the driver's CUDA 13")),
)


def rules_for(host: Host) -> list[Rule]:
    rules = [rule for applies, rule in TABLE if applies(host)]
    gui = host.settings.nsys_gui_version
    if gui:
        after_gui = Release((*gui[:-1], gui[-1] + 1))
        rules.append(Rule(f"the GUI is {gui}, and opens no report from a newer release", first=after_gui))
    return [*rules, *host.settings.release_rules]


def against(release: Release, rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if release.within(rule.first, rule.last)]
