"""Write exports of nsys as one trace in Chrome's JSON format, which Perfetto opens.

Events are streamed, so memory stays flat. Several reports are put on one clock by their hosts' time of day.
"""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from ....module_utils._profiler.measure import python_samples
from ....module_utils._profiler.measure.export import CALLS, Export, pid_of, process_of
from ....module_utils._profiler.measure.gpu_operations import (
    COPIES,
    GRAPHS,
    KERNELS,
    MEMSETS,
    NAMES,
    Operations,
)

CATEGORIES = {KERNELS: "kernel", GRAPHS: "cuda_graph", COPIES: "gpu_memcpy", MEMSETS: "gpu_memset"}


class _Tracks:
    """Numbers the tracks, and names each when it is first used."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._separator = file, ""
        self._processes: dict[str, int] = {}
        self._tracks: dict[tuple[str, str], list[tuple[int, list[int]]]] = {}
        self._count = 0

    def _write(self, **event: Any) -> None:
        self._file.write(self._separator + json.dumps(event, separators=(",", ":")))
        self._separator = ",\n"

    def _number(self) -> int:
        self._count += 1
        return self._count

    def add(self, where: tuple[str, str], category: str, name: str, start: int, end: int) -> None:
        """Add a slice. Those of one track must come by their starts, and the outer one first."""
        process, track = where
        if process not in self._processes:
            self._processes[process] = self._number()
            self._write(ph="M", name="process_name", pid=self._processes[process], args={"name": process})
        pid, lanes = self._processes[process], self._tracks.setdefault(where, [])
        # Perfetto drops a slice that overlaps another without lying inside it, so that gets a further lane.
        for _tid, open_ends in lanes:
            while open_ends and open_ends[-1] <= start:
                open_ends.pop()
        lane = next((lane for lane in lanes if not lane[1] or end <= lane[1][-1]), None)
        if not lane:
            lane = self._number(), []
            lanes.append(lane)
            self._write(ph="M", name="thread_name", pid=pid, tid=lane[0], args={"name": track})
        lane[1].append(end)
        self._write(
            ph="X", cat=category, name=name, pid=pid, tid=lane[0], ts=start / 1e3, dur=(end - start) / 1e3
        )


def write(file: TextIO, exports: Sequence[tuple[int, str]]) -> None:
    """Take the rank and the path of each export."""
    starts = {}
    for _rank, path in exports:
        with Export(path) as export:
            (starts[path],) = next(export.rows_of("TARGET_INFO_SESSION_START_TIME", "utcEpochNs"), (0,))
    first = min(filter(None, starts.values()), default=0)
    file.write('{"displayTimeUnit":"ns","traceEvents":[\n')
    tracks = _Tracks(file)
    for rank, path in exports:
        shift, prefix = (
            starts[path] - first if starts[path] else 0,
            f"rank {rank}, " if len(exports) > 1 else "",
        )
        with Export(path) as export:
            for process, track, category, name, start, end in _slices(export):
                where = f"{prefix}process {pid_of(process)}", track
                tracks.add(where, category, name, start + shift, end + shift)
    file.write("\n]}\n")


def _slices(export: Export) -> Iterator[tuple[int, str, str, str, int, int]]:
    """Yield each slice's process, track, category, name, start and end."""
    operations, order = Operations(export), "ORDER BY start, end DESC"
    for table, category in CATEGORIES.items():
        columns = f"globalPid >> 24, deviceId, streamId, {NAMES[table]}, start, end"
        kind = "" if table == KERNELS else f", {category.partition('_')[2]}"
        for process, device, stream, name, start, end in export.rows_of(
            table, columns, f"WHERE globalPid {order}"
        ):
            yield process, f"GPU {device}, stream {stream}{kind}", category, operations.text(name), start, end
    for thread, name, start, end in export.rows_of(
        CALLS, "globalTid, nameId, start, end", f"WHERE globalTid {order}"
    ):
        yield (*_thread(thread, "CUDA"), "cuda_runtime", re.sub(r"_v\d+$", "", export.text(name)), start, end)
    ranges = f"globalTid, {export.range_name()}, start, end"
    for thread, name, start, end in export.rows_of("NVTX_EVENTS", ranges, f"WHERE end AND globalTid {order}"):
        yield (*_thread(thread, "NVTX"), "nvtx", name or "?", start, end)
    for thread, samples in python_samples.by_thread(export).items():
        for name, start, end in _lines(samples):
            yield (*_thread(thread, "Python"), "python", name, start, end)


def _thread(thread: int, kind: str) -> tuple[int, str]:
    return process_of(thread), f"thread {thread & 0xFFFFFF}, {kind}"


def _lines(samples: python_samples.Samples) -> Iterator[tuple[str, int, int]]:
    """Join consecutive samples that are in the same line of the user's."""
    spans = samples.spans(samples.times[0], samples.times[-1])
    for line, group in itertools.groupby(spans, key=lambda span: span[2].line):
        own = list(group)
        yield python_samples.label(line), own[0][0], own[-1][1]
