"""Run a test of a profiler again when nsys's agent has crashed, as it now and then does on a sound host."""

import time
from typing import Callable

from ..._common.nsys import tells_of_crash
from ..types.measurements import Measured
from .request import Request

MAX_TRIES = 3


def retry_after_crash(run_tool: Callable[[Request], Measured], request: Request) -> Measured:
    """Measure until a try does not crash, and count the crashes. All tries share one time limit."""
    deadline, measured = time.monotonic() + request.timeout, run_tool(request)
    while tells_of_crash(measured.get("said", "")):
        request = request._replace(timeout=int(deadline - time.monotonic()))
        if measured.get("crashes", 0) + 1 == MAX_TRIES or request.timeout < 1:
            break
        measured = count_failure(measured, run_tool(request))
    return {"crashes": 0, **measured}


def count_failure(failed: Measured, later: Measured) -> Measured:
    """Return the later try's measurements, with the failed try and all before it added to the counts."""
    counted: Measured = {**later, "crashes": failed.get("crashes", 0) + 1 + later.get("crashes", 0)}
    if failed.get("stalls"):
        counted["stalls"] = failed["stalls"] + later.get("stalls", 0)
    return counted


def failed_tries(measured: Measured) -> int:
    """Count the tries that crashed or hung before the one that was measured."""
    return measured.get("crashes", 0) + measured.get("stalls", 0)
