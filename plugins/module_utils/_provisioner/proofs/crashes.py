"""nsys's agent now and then crashes by itself, which says nothing of the host."""

import time
from typing import Callable

from ..._common.nsys import tells_of_crash
from ..types.measurements import Measured
from .request import Request

MAX_CRASHES = 3


def outlasting(proof: Callable[[Request], Measured], request: Request) -> Measured:
    """Make the proof again after a crash. All tries share the request's time."""
    deadline, measured = time.monotonic() + request.timeout, proof(request)
    while tells_of_crash(measured.get("said", "")):
        request = request._replace(timeout=int(deadline - time.monotonic()))
        if measured.get("crashes", 0) + 1 == MAX_CRASHES or request.timeout < 1:
            break
        measured = after_failure(measured, proof(request))
    return {"crashes": 0, **measured}


def after_failure(failed: Measured, later: Measured) -> Measured:
    """The later try's measurements, with the failed try and all before it counted."""
    counted: Measured = {**later, "crashes": failed.get("crashes", 0) + 1 + later.get("crashes", 0)}
    if failed.get("stalls"):
        counted["stalls"] = failed["stalls"] + later.get("stalls", 0)
    return counted


def failed_tries(measured: Measured) -> int:
    """How many tries failed before the one that was measured."""
    return measured.get("crashes", 0) + measured.get("stalls", 0)
