"""Show that a long step is still at work. Ansible itself prints nothing until a task has ended."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from ansible.utils.display import Display

from ..._common.text import printable

EVERY_SECONDS = 20


@contextlib.contextmanager
def shown(words: Callable[[], str]) -> Iterator[None]:
    """Print the words and the time so far, every 20 seconds while the block runs."""
    ended, began = threading.Event(), time.monotonic()

    def tell() -> None:
        while not ended.wait(EVERY_SECONDS):
            Display().display(printable(f"{words()}, after {time.monotonic() - began:.0f} s"))

    thread = threading.Thread(target=tell, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
