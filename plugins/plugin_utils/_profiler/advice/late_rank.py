"""Advice on a job's ranks. The one that waits least for the others is the one that they wait for.

That needs no common clock, so the ranks may be on different hosts.
"""

from __future__ import annotations

import statistics
from collections.abc import Sequence

from ....module_utils._profiler.breakdown import Part
from ..formatting import PART_NAMES, percent
from .observation import MIN_SHARE, Observation, at, observed
from .workers import Worker

OWN: tuple[Part, ...] = (
    "compute",
    "copies",
    "data",
    "allocating",
    "compiling",
    "launching",
    "cpu",
    "gil",
    "waiting",
)


def _waits(worker: Worker) -> float:
    return worker.share("communication", "peer")


def observations(workers: Sequence[Worker]) -> list[Observation]:
    late = min(workers, key=_waits)
    others = [worker for worker in workers if worker is not late]
    found = [_late(late, others)] if others else []
    # What even the last rank spends there is the communication itself.
    text = f"Communication that no compute hides took {percent(_waits(late))} of the time"
    next_step = (
        "Communicate less often or in larger pieces, as with gradient accumulation under no_sync(), or "
        "overlap it with compute. NCCL_DEBUG=INFO shows which link NCCL uses."
    )
    if not others:
        next_step = "This rank may be waiting for another. Give the reports of all ranks to find out."
    text += ", even on the rank that waited least." if others else "."
    found.append(observed("communication", "communication", _waits(late), text, next_step))
    return [observation for observation in found if observation["share"] >= MIN_SHARE]


def _late(late: Worker, others: Sequence[Worker]) -> Observation:
    def excess(part: Part) -> float:
        return late.share_with_syncs(part) - statistics.mean(other.share_with_syncs(part) for other in others)

    share = statistics.median_high(map(_waits, others)) - _waits(late)
    part = max(OWN, key=excess)
    place = late.process["places"].get(part)
    waiting = f"{others[0].name} waited" if len(others) == 1 else "the others waited"
    return observed(
        "late_rank",
        part,
        share,
        f"{late.name.capitalize()} is late, and {waiting} for it for {percent(share)} of the time. It spent "
        f"{percent(late.share_with_syncs(part))} on {PART_NAMES[part]}{at(place)}.",
        "Give the ranks equal work, and check that GPU's clocks and other users."
        if part == "compute"
        else "Share that work among the ranks, make it faster, or take it out of the step.",
        place=place,
        at_most=max(map(_waits, others)),
    )
