"""Find one release of nsys that all hosts can get (profiling_nsys_same_release), or say why there is none."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...._common.findings import Finding
from ...._common.release import Release
from .chooser import Chooser


def release_to_keep(chooser: Chooser) -> str | None:
    """Return the release in use, if the host would keep it when left to itself."""
    current = chooser.current
    is_fine = current and not chooser.objection(current) and not chooser.is_stopgap(current)
    return str(current.release) if current and is_fine and not chooser.wants_latest else None


def common_release(obtainable: Mapping[str, Collection[str]]) -> Release | None:
    """Return the newest release that every host can get."""
    common = set.intersection(*map(set, obtainable.values()))
    return max(map(Release.of, common), default=None)


def no_common_release(obtainable: Mapping[str, Collection[str]]) -> Finding:
    hosts_by_releases: dict[str, list[str]] = {}
    for name, releases in obtainable.items():
        newest = ", ".join(map(str, sorted(map(Release.of, releases), reverse=True)[:5]))
        hosts_by_releases.setdefault(newest or "none", []).append(name)
    evidence = "; ".join(f"{hosts[0]} can get {releases}" for releases, hosts in hosts_by_releases.items())
    remedy = (
        "Each host got its own best. Turn profiling_nsys_same_release off for the odd ones, or supply files."
    )
    return Finding("fleet_release_impossible", f"No release suits all hosts: {evidence}.", remedy)
