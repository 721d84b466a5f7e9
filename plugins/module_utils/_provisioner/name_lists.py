"""Join names for a message: "a, b and c", or for a long list "a, b and 20 more"."""

from typing import Sequence

MAX_NAMES = 8
MAX_REPORTED = 100  # the users in one list of a report


def short_list(names: Sequence[str], unnamed: int = 0) -> str:
    more = len(names) + unnamed - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more} more" if more > 0 else "")


def joined_with_and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
