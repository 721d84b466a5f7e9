"""The type of a rule against a range of a tool's releases, such as "2025.4 drops Volta GPUs". The catalog of
tools pairs each rule with a condition on the hardware. The choice of a release obeys those that hold.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Literal, NamedTuple, Tuple

from ..._common.release import Release, numbers

# forbid: never chosen. known_bad: chosen only when pinned. discourage: only when nothing better is on offer.
# second_best: like discourage, without a warning.
# stopgap: it fails at random, so a passed proof says little. Replaced as soon as a newer release can be had.
Effect = Literal["forbid", "known_bad", "discourage", "second_best", "stopgap"]
# What an installed copy can answer for itself: the chips that it knows, and the CUPTIs that it holds.
Topic = Literal["chip", "cupti"]
ANY = Release((0,))


@dataclass(frozen=True)
class Rule:
    """A reason to avoid the releases from ``first`` to ``last``. A missing end is open."""

    reason: str
    first: Release | None = None
    last: Release | None = None
    effect: Effect = "forbid"
    topic: Topic | None = None
    setting: str | None = None  # the setting that the rule comes from
    remedy: str | None = None  # where the usual one for its effect does not help

    def as_list(self) -> list[Any]:
        """Return the rule as JSON data, to pass it to the host that gathers an offline bundle."""
        return [self.reason, self.first and list(self.first), self.last and list(self.last), self.effect]

    @classmethod
    def from_list(cls, stored: list[Any]) -> Rule:
        reason, first, last, effect = stored
        return cls(reason, first and Release(first), last and Release(last), effect)


class Hardware(NamedTuple):
    """All of a host that a rule may depend on."""

    arch: str
    is_tegra: bool
    glibc: tuple[int, ...]
    gpu_generations: Collection[str]
    gpu_chips: Sequence[tuple[str, ...]]
    driver_series: int  # 0 without a driver
    driver_cuda: Release | None
    toolkit_cuda: Release | None


Condition = Callable[[Hardware], bool]
Limits = Tuple[Tuple[Condition, Rule], ...]


def since(first: str, reason: str, topic: Topic | None = None) -> Rule:
    return Rule(reason, first=Release(numbers(first)), topic=topic)


def until(last: str, reason: str, effect: Effect = "discourage", topic: Topic | None = None) -> Rule:
    return Rule(reason, last=Release(numbers(last)), effect=effect, topic=topic)
