"""What one report says about where the time went.

It is plain JSON, because the capture playbook measures on a host and gives the advice on the controller.
"""

from typing import Dict, List

from .._common.typing_compat import Literal, TypedDict

TableName = Literal["python", "native", "while_idle", "kernels", "ranges", "copies", "waits"]


class Row(TypedDict):
    name: str
    amount: float  # seconds, or for functions, samples
    count: int


class Table(TypedDict):
    total: float  # also of the rows that were left out
    rows: List[Row]


class GpuTime(TypedDict):
    """In seconds. All but the first figure are of the steady part, which follows the start-up."""

    busy: float
    steady: float
    steady_busy: float
    short_gaps: float
    long_gaps: float
    operations: int
    pageable_copies: float
    waiting: float  # how long the CPU waited for the GPU
    waits: int


class Advice(TypedDict):
    """The result of one of ncu's rules."""

    kernel: str
    rule: str
    text: str
    gain: float  # the share of the profiled time that ncu expects to be saved


class TimeBreakdown(TypedDict, total=False):
    """What one report says about where the time went."""

    seconds: float
    gpu: GpuTime
    gpu_timeline: List[float]  # for equal parts of the time, the share in which a GPU worked
    cpu_timeline: List[float]  # and how many cores worked
    tables: Dict[TableName, Table]
    forked: float  # the share of the CPU samples in forked Python processes
    advice: List[Advice]
