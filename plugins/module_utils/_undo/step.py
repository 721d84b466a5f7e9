"""What the undoing of one ledger entry comes to."""

from typing import Callable, NamedTuple, Set, Tuple

# The kind and name of each entry that is undone by now, or in check mode would be.
Gone = Set[Tuple[str, str]]


class Step(NamedTuple):
    words: str
    take: Callable[[], object]


class Stays(Exception):
    """The thing is somebody else's by now. The message says why."""
