"""Advice on a program without GPU work: a hot function, threads that share the GIL, or a long wait."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._profiler.breakdown import Place, Table, TableName
from ..formatting import percent
from .observation import Observation, at, observed
from .workers import Worker

MIN_HOT_SHARE = 0.5  # of the running time
MIN_SAMPLES = 25
MIN_SECONDS = 0.2


def observations(
    workers: Sequence[Worker], tables: Mapping[TableName, Table], forked: float
) -> Iterator[Observation]:
    workers = [worker for worker in workers if worker.process["seconds"] >= MIN_SECONDS]
    if not workers:
        return
    if forked >= MIN_HOT_SHARE:
        text = f"Forked workers did {percent(forked)} of the CPU's work."
        next_step = 'To see their functions, capture with multiprocessing.set_start_method("spawn").'
        yield observed("forked_workers", "cpu", forked, text, next_step)
        return
    yield from _hot_function(workers, tables.get("python") or tables.get("native"))
    worst = max(workers, key=lambda worker: worker.share("gil"))
    place = worst.process["places"].get("cpu")
    yield observed(
        "gil",
        "gil",
        worst.share("gil"),
        f"{worst.process['threads']} threads took turns at Python code{at(place)}. Waiting for the GIL cost "
        f"them {percent(worst.share('gil'))} of the time.",
        "Use processes in place of threads, or do that work in a library that releases the GIL.",
        place=place,
        at_most=(1 - 1 / max(1, worst.process["threads"])) * worst.share("cpu", "gil"),
    )
    # While any process works, the others' waiting may cost nothing.
    busiest = min(workers, key=lambda worker: worker.share("waiting"))
    place = busiest.process["places"].get("waiting")
    yield observed(
        "waiting",
        "waiting",
        busiest.share("waiting"),
        f"The program only waited for {percent(busiest.share('waiting'))} of the time{at(place)}.",
        "Find out what that line waits for. Wait less, or for several things at once.",
        place=place,
    )


def _hot_function(workers: Sequence[Worker], table: Table | None) -> Iterator[Observation]:
    if not table or table["total"] < MIN_SAMPLES:
        return
    name, of_running = table["rows"][0]["name"], table["rows"][0]["amount"] / table["total"]
    places: list[Place] = [one.process["places"]["cpu"] for one in workers if "cpu" in one.process["places"]]
    place = next((place for place in places if place["name"] == name), None)
    if of_running >= MIN_HOT_SHARE:
        yield observed(
            "hot_function",
            "cpu",
            of_running * max(worker.share("cpu") for worker in workers),
            f"{percent(of_running)} of the running time fell in {name}.",
            "Make that code faster, or call it less often, before you tune anything else.",
            place=place or {"name": name, "source": None, "share": of_running},
            at_most=max(place["share"] if place else 0, of_running)
            * max(w.share("cpu", "gil") for w in workers),
        )
