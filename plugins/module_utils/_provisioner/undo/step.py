"""What the undoing of one ledger entry comes to."""

from typing import Callable, NamedTuple, Sequence, Set, Tuple

# The kind and name of each entry that is undone by now, or in check mode would be.
# In check mode, ("path", name) stands for each file that is still there only because nothing is done.
Gone = Set[Tuple[str, str]]


class Step(NamedTuple):
    words: str
    take: Callable[[], object]
    deletes: Sequence[str] = ()


class Stays(Exception):
    """The thing is somebody else's by now. The message says why."""
