"""The advice of a capture: what costs the program the most time, and the one thing to try for each.

Each rule reads only measurements, and yields an observation with the share of the time that it costs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from ....module_utils._profiler.breakdown import Advice, GpuTime, Table, TableName
from ..formatting import duration, percent, shortened

MAX_OBSERVATIONS = 3
MIN_SHARE = 0.2  # of the time, below which a cure is not worth a user's while
MIN_HOT_SHARE = 0.5
MIN_BUSY_CORES = 0.1
# With fewer, there is no loop to speak of, and chance decides.
MIN_OPERATIONS, MIN_WAITS, MIN_SAMPLES = 20, 10, 50
ObservationId = Literal[
    "gpu_starved",
    "tiny_kernels",
    "pageable_copies",
    "frequent_waits",
    "hot_function",
    "forked_workers",
    "kernel_rule",
]


class Observation(TypedDict):
    id: ObservationId
    share: float  # of the time that it costs
    text: str
    next_step: str


class Cpu(NamedTuple):
    cores_busy: float | None
    forked: float  # the share of the work that forked Python processes did


def of(
    gpu: GpuTime | None, tables: Mapping[TableName, Table], advice: Sequence[Advice], cpu: Cpu
) -> list[Observation]:
    """Return the observations that are worth a user's while, the costliest first."""
    found = [*(_of_gpu(gpu, tables) if gpu else _of_cpu(tables, cpu)), *map(_of_rule, advice)]
    notable = [observation for observation in found if observation["share"] >= MIN_SHARE]
    return sorted(notable, key=lambda observation: -observation["share"])[:MAX_OBSERVATIONS]


def _of_gpu(gpu: GpuTime, tables: Mapping[TableName, Table]) -> Iterator[Observation]:
    if gpu["operations"] < MIN_OPERATIONS:
        return
    time = gpu["steady"]
    # Had the CPU not waited, it could have used that time to prepare the work that the GPU then lacked.
    waiting = max(0, gpu["waiting"]) if gpu["waits"] >= MIN_WAITS else 0
    lost_to_waits = min(waiting, gpu["long_gaps"] + gpu["short_gaps"])
    starved = max(0, gpu["long_gaps"] - lost_to_waits)
    between_launches = gpu["long_gaps"] + gpu["short_gaps"] - lost_to_waits - starved
    yield _starved(starved / time, tables.get("while_idle"))
    yield {
        "id": "tiny_kernels",
        "share": between_launches / time,
        "text": f"The GPU idled for {percent(between_launches / time)} of the time between small pieces of "
        f"work, which took {duration(gpu['steady_busy'] / gpu['operations'])} on average.",
        "next_step": "Give each launch more to do: use larger batches, torch.compile or CUDA graphs.",
    }
    yield {
        "id": "pageable_copies",
        "share": gpu["pageable_copies"] / time,
        "text": f"Copies with pageable memory took {percent(gpu['pageable_copies'] / time)} of the time.",
        "next_step": "Copy through pinned memory: in PyTorch, use pin_memory=True and non_blocking=True.",
    }
    yield {
        "id": "frequent_waits",
        "share": lost_to_waits / time,
        "text": f"The CPU waited for the GPU {gpu['waits']:,} times, and so could not work ahead. That left "
        f"the GPU idle for up to {percent(lost_to_waits / time)} of the time.",
        "next_step": "Read results only every so many steps: in PyTorch, look for .item(), .cpu() and print.",
    }


def _starved(share: float, while_idle: Table | None) -> Observation:
    busiest = while_idle["rows"][0]["name"] if while_idle else None
    step = "Make the CPU's part faster, or let it run beside the GPU's work, in another process."
    if busiest and busiest.endswith(" in a DataLoader"):
        step = (
            "Load data ahead of the GPU: raise the DataLoader's num_workers, or prepare the data beforehand."
        )
    return {
        "id": "gpu_starved",
        "share": share,
        "text": f"The GPU had to wait for work for {percent(share)} of the time"
        + (f", mostly while the CPU was in {busiest}." if busiest else "."),
        "next_step": step,
    }


def _of_cpu(tables: Mapping[TableName, Table], cpu: Cpu) -> Iterator[Observation]:
    if cpu.forked >= MIN_HOT_SHARE:
        yield {
            "id": "forked_workers",
            "share": cpu.forked,
            "text": f"Forked workers did {percent(cpu.forked)} of the CPU's work.",
            "next_step": 'To see their functions, capture with multiprocessing.set_start_method("spawn").',
        }
        return
    is_waiting = "python" in tables and cpu.cores_busy is not None and cpu.cores_busy < MIN_BUSY_CORES
    table = tables.get("python") or tables.get("native")
    if table and table["total"] >= MIN_SAMPLES:
        name, share = table["rows"][0]["name"], table["rows"][0]["amount"] / table["total"]
        if share >= MIN_HOT_SHARE and not name.endswith(" in import"):  # which only starts the program
            yield {
                "id": "hot_function",
                "share": share,
                "text": f"{percent(share)} of the samples fell in {name}.",
                "next_step": "The CPU idled meanwhile, so find out what that line waits for."
                if is_waiting
                else "Make that code faster, or call it less often, before you tune anything else.",
            }


def _of_rule(advice: Advice) -> Observation:
    return {
        "id": "kernel_rule",
        "share": advice["gain"],
        "text": f"ncu's rule {advice['rule']} expects that {shortened(advice['kernel'])} can save "
        f"{percent(advice['gain'])} of the profiled kernels' time.",
        "next_step": advice["text"],
    }
