"""Repeat a capture in which the real nsys has crashed by itself, as it now and then does on a busy machine.

Nothing else is repeated, so that a fault of the collection's fails its test the first time.
"""

import base64
import re
import signal
import struct
import warnings
from collections.abc import Callable
from typing import TypeVar

from tests.bed import Host

T = TypeVar("T")
MAX_TRIES = 3
NSYS_TELLS_OF_A_CRASH = re.compile("Connection to Agent (is )?lost|Local Endpoint is not available")
CAPTURE_TELLS_OF_A_LOSS = re.compile("capture_crashed|ranks gave a report")

# With acct(2), the kernel notes in a file how each process of the host's PID namespace has ended.
ACCOUNTS = "/run/process-accounts"
START_ACCOUNTING = f"""
install -m 600 /dev/null {ACCOUNTS}
python3 -I -S -c 'import ctypes; ctypes.CDLL(None).acct(b"{ACCOUNTS}")'
"""
STATUS_AND_NAME = struct.Struct("4x I 40x 16s")  # of a struct acct_v3
CRASH_SIGNALS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT)
# The name is that of a process's last thread, and nsys's threads have many. So the others are listed.
NOT_NSYS = (b"sh", b"bash", b"python3", b"gpulab-profilin")


def retry_plain_nsys(attempt: Callable[[], T]) -> T:
    """For nsys with none of our code around it, whose own message is proof enough."""
    return _retry(attempt, lambda result: bool(NSYS_TELLS_OF_A_CRASH.search(str(result))))


def retry_our_capture(host: Host, attempt: Callable[[], T], output: Callable[[T], str] = str) -> T:
    """For our command or playbook. They also say "crashed" of an nsys that they have killed or given up.

    So the host's kernel must have seen nsys crash, and that must be what the output complains of.
    """

    def watched() -> T:
        host.run(START_ACCOUNTING)
        return attempt()

    def is_explained_by_a_crash(result: T) -> bool:
        text = output(result)
        return bool(CAPTURE_TELLS_OF_A_LOSS.search(text)) and "Traceback" not in text and _has_crashed(host)

    return _retry(watched, is_explained_by_a_crash)


def _retry(attempt: Callable[[], T], is_crash: Callable[[T], bool]) -> T:
    for _ in range(MAX_TRIES - 1):
        result = attempt()
        if not is_crash(result):
            return result
        warnings.warn("nsys has crashed, so the capture is repeated", stacklevel=3)
    return attempt()


def _has_crashed(host: Host) -> bool:
    records = base64.b64decode(host.run(f"base64 {ACCOUNTS}").stdout)
    return any(
        status & 0x7F in CRASH_SIGNALS and name.partition(b"\0")[0] not in NOT_NSYS
        for status, name in STATUS_AND_NAME.iter_unpack(records)
    )
