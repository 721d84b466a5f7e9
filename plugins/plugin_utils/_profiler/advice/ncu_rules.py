"""Advice from a report of ncu: the reasons that ncu itself gives for a slow kernel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._profiler.breakdown import Table, TimeBreakdown
from ..formatting import percent, shortened
from .observation import MIN_SHARE, Observation, observed

FAR_FROM_PEAK, NEAR_PEAK = 0.6, 0.8  # as in ncu's rule SOLBottleneck


def observations(digests: Sequence[TimeBreakdown], kernels: Table) -> Iterator[Observation]:
    shares = {row["name"]: row["amount"] / kernels["total"] for row in kernels["rows"]}
    # Ranks mostly run the same kernels.
    rules = {
        (a["kernel"], a["rule"]): a for d in digests for a in d.get("advice", ()) if a["gain"] >= MIN_SHARE
    }
    for advice in rules.values():
        text = (
            f"ncu's rule {advice['rule']} expects that {shortened(advice['kernel'])} can save "
            f"{percent(advice['gain'])} of the profiled kernels' time."
        )
        at_most = shares.get(advice["kernel"], 1)
        yield observed("kernel_rule", "compute", advice["gain"], text, advice["text"], at_most=at_most)
    # Older releases, and the default sections, estimate no gain.
    largest = next((digest["throughput"] for digest in digests if "throughput" in digest), None)
    if largest and not rules and largest["of_peak"] < FAR_FROM_PEAK:
        yield observed(
            "kernel_rule",
            "compute",
            largest["share"] * (1 - largest["of_peak"] / NEAR_PEAK),
            f"{shortened(largest['kernel'])} took {percent(largest['share'])} of the profiled kernels' time, "
            f"and reached {percent(largest['of_peak'])} of the GPU's peak throughput.",
            largest["reason"] or "Open the report in ncu's GUI, and see why its warps stall.",
            at_most=largest["share"],
        )
