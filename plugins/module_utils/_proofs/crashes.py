"""nsys's agent now and then crashes by itself, which says nothing of the host."""

import re
import time
from typing import Callable

from .._types.measurements import Measured
from .request import Request

MOST_CRASHES = 3


def tells_of_crash(said: str) -> bool:
    """What nsys says depends on the moment at which its agent died."""
    return bool(re.search("Connection to Agent (is )?lost|Local Endpoint is not available", said))


def outlasting(proof: Callable[[Request], Measured], request: Request) -> Measured:
    """Make the proof again after a crash. All tries share the request's time."""
    deadline, crashes = time.monotonic() + request.timeout, 0
    while True:
        measured = proof(request)
        crashed = tells_of_crash(measured.get("said", ""))
        crashes += crashed
        request = request._replace(timeout=int(deadline - time.monotonic()))
        if not crashed or crashes == MOST_CRASHES or request.timeout < 1:
            return {**measured, "crashes": crashes}
