"""Write shares, durations and the long names of kernels for people to read."""

import re


def percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or round(share, 3) in (0, 1) else f"{share:.1%}"


def duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e3, "ms")) if seconds * s >= 1), (1e6, "us"))
    return f"{seconds * scale:.{0 if seconds * scale >= 100 else 1}f} {unit}"


def shortened(name: str, width: int = 80) -> str:
    """Cut a long name to ``width``, after dropping the C++ namespaces that fill most of a kernel's."""
    plain = re.sub(r"^void |(\w+|<unnamed>)::", "", name) if len(name) > width else name
    return plain if len(plain) <= width else f"{plain[: width - 3]}..."
