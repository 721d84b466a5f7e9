"""What is read from an export once, and shared by the accounts of all its processes."""

import collections
import json
from typing import Dict, Optional, Tuple

from . import python_samples
from .export import Export, main_thread_of, process_of
from .gpu_operations import Operations
from .intervals import Intervals, union
from .native_samples import NativeSamples
from .python_samples import Samples
from .threads import Threads

MPI_CALLS = ("MPI_COLLECTIVES_EVENTS", "MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS")


class Recording:
    def __init__(self, export: Export) -> None:
        self.export = export
        self.operations = Operations(export)
        self.threads = Threads(export)
        self.native = NativeSamples(export, self.threads.of_the_profiler)
        self.python: Dict[int, Dict[int, Samples]] = collections.defaultdict(dict)  # by process and thread
        for thread, samples in python_samples.by_thread(export).items():
            self.python[process_of(thread)][thread] = samples
        self.python = dict(self.python)
        self.ranks = _named_ranks(export)
        started = next(export.rows_of("TARGET_INFO_SESSION_START_TIME", "utcEpochNs"), (None,))[0]
        self.started_at: Optional[float] = started and started / 1e9

    def in_mpi(self, process: int) -> Intervals:
        """Return when a process was inside MPI, by the traced calls or else by samples."""
        wanted = f"WHERE globalTid >> 24 = {process:d} ORDER BY start"
        traced = union(self.export.rows_of(table, "start, end", wanted) for table in MPI_CALLS)
        return traced if traced.total else self.native.in_mpi(main_thread_of(process))


def _named_ranks(export: Export) -> Dict[int, int]:
    """Return the rank of each process, where MPI or NCCL's largest communicator names it."""
    in_communicator: Dict[int, Tuple[int, int]] = {}
    if export.column("NVTX_EVENTS", "jsonText") != "NULL":
        wanted = """WHERE jsonText LIKE '{"NCCL communicator ID"%"No. of ranks"%'"""
        for process, payload in export.rows_of("NVTX_EVENTS", "globalTid >> 24, jsonText", wanted):
            named = json.loads(payload)
            if (
                isinstance(named.get("Rank"), int)
                and named["No. of ranks"] > in_communicator.get(process, (1,))[0]
            ):
                in_communicator[process] = named["No. of ranks"], named["Rank"]
    ranks = {process: rank for process, (_size, rank) in in_communicator.items()}
    ranks.update(export.rows_of("MPI_RANKS", "globalTid >> 24, rank"))
    return ranks
