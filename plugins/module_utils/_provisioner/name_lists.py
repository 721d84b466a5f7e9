"""Join names for a message: "a, b and c", or for a long list "a, b and 20 more"."""

from typing import Sequence

MAX_NAMES = 8


def short_list(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more} more" if more > 0 else "")


def joined_with_and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
