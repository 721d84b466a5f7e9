"""Failures that a module reports in words, and the one place that turns them into a result."""

import contextlib
import re
from typing import Any, Iterator, Optional, TypeVar

T = TypeVar("T")


class Failure(Exception):
    """A step cannot be done. ``cause`` lets the controller tell the kinds apart."""

    cause = "failed"


class SourceUnavailable(Failure):
    """A package source cannot be read; another may still serve."""

    cause = "source_unavailable"


class WrongKey(Failure):
    cause = "wrong_key"


class BadFile(Failure):
    cause = "bad_file"


class DriverAtRisk(Failure):
    cause = "driver_at_risk"


class DamagedLedger(Failure):
    cause = "ledger_unreadable"


class AnotherRun(Failure):
    cause = "another_run"


class PackageLockHeld(Failure):
    cause = "package_lock_timeout"


class DpkgInterrupted(Failure):
    cause = "dpkg_interrupted"


class DiskFull(Failure):
    cause = "disk_full"


class TooManyUsers(Failure):
    cause = "too_many_users"


def required(value: Optional[T]) -> T:
    """What the caller knows is there. Unlike ``assert``, this outlasts ``python -O``."""
    if value is None:
        raise AssertionError("a value that must be there is missing")
    return value


def without_credentials(text: str) -> str:
    """Drop ``user:password@`` from every URL in the text."""
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


@contextlib.contextmanager
def reported_by(module: Any) -> Iterator[None]:
    """Fail the module with a sentence, not a traceback, when the host does not cooperate."""
    try:
        yield
    except (Failure, OSError) as error:
        module.fail_json(msg=without_credentials(str(error)), cause=getattr(error, "cause", Failure.cause))
