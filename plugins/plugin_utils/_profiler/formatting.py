"""Write shares, durations and the long names of kernels for people to read."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from ...module_utils._profiler.breakdown import Part

PART_NAMES: dict[Part, str] = {
    "compute": "compute",
    "communication": "communication",
    "copies": "copies",
    "data": "waiting for data",
    "sync": "syncs",
    "allocating": "allocating",
    "compiling": "compiling",
    "launching": "launching",
    "cpu": "CPU work",
    "gil": "the GIL",
    "peer": "waiting for a rank",
    "waiting": "other waits",
    "profiler": "the profiler",
}


def percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or round(share, 3) in (0, 1) else f"{share:.1%}"


def duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e3, "ms")) if seconds * s >= 1), (1e6, "us"))
    return f"{seconds * scale:.{0 if seconds * scale >= 100 else 1}f} {unit}"


def shortened(name: str, width: int = 80) -> str:
    """Cut a long name to ``width``, after dropping the C++ namespaces that fill most of a kernel's."""
    plain = re.sub(r"^void |(\w+|<unnamed>)::", "", name) if len(name) > width else name
    return plain if len(plain) <= width else f"{plain[: width - 3]}..."


def times(factor: float) -> str:
    """Write a bound, rounded up so that it stays one."""
    digits = 2 if factor < 2 else 1 if factor < 10 else 0
    return f"{math.ceil(factor * 10**digits - 1e-9) / 10**digits:.{digits}f} times"


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def in_words(parts: Mapping[Part, float]) -> str:
    """List the parts of an account that are worth a percent, with their shares."""
    total = sum(parts.values()) or 1
    shares = ((PART_NAMES[part], parts.get(part, 0) / total) for part in PART_NAMES)
    return ", ".join(f"{name} {percent(share)}" for name, share in shares if share >= 0.01)
