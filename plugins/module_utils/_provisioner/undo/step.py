"""The types for undoing one recorded change to a host: a step to run, or the reason to leave it alone."""

from typing import Callable, NamedTuple, Sequence, Set, Tuple

# The kind and name of each entry that is undone by now, or in check mode would be.
# In check mode, ("path", name) stands for each file that is still there only because nothing is done.
Gone = Set[Tuple[str, str]]


class Step(NamedTuple):
    description: str
    run: Callable[[], object]
    deletes: Sequence[str] = ()  # lets check mode foresee which folders would be empty


class Stays(Exception):
    """The thing must not be undone, as somebody has changed it or come to need it. The message says why."""
