"""The exceptions for failures that users are told of, and the removal of passwords from their messages."""

import contextlib
import re
from typing import Any, Iterator, Optional, TypeVar

T = TypeVar("T")
# People type, and programs print, passwords with a bare / or space. host:8080/@scope is a port and a path.
LOGIN = re.compile(
    r"""(?<=://)(?:
        [^/\s:@[]* : (?! \d+ (?:/[^\s@]*)? /@ ) (?:(?!://)\S)* @
        | [^/\s]+ @
        | [^/\s:@[]+ : (?!\d+\b) [^\s'"]+ (?:\ [^\s'"@:]+){1,3} @
    )""",
    re.VERBOSE,
)
QUERY = re.compile(r"""(://[^\s?]*)\?\S*?(?=["'),.:\]}]*(?:\s|$))""")


class Failure(Exception):
    """A step cannot be done. ``cause`` tells the controller which remedy to give."""

    cause = "failed"

    def __init__(self, message: str, *, cause: Optional[str] = None) -> None:
        super().__init__(message)
        self.cause = cause or self.cause


class Hangs(Failure):
    """A program gave no answer in time."""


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


def required(value: Optional[T]) -> T:
    """Return a value that cannot be None here. Unlike ``assert``, this check outlasts ``python -O``."""
    if value is None:
        raise AssertionError("a value that must be there is missing")
    return value


def without_credentials(text: str) -> str:
    """Drop ``user:password@`` from every URL in the text. An address still works without it."""
    return LOGIN.sub("", text)


def without_secrets(text: str) -> str:
    """Drop logins and queries from the URLs in a message, as a query may hold a token or a signature."""
    return QUERY.sub(r"\1", without_credentials(text))


@contextlib.contextmanager
def reported_by(module: Any) -> Iterator[None]:
    """Fail the module with a sentence, not a traceback, when the host does not cooperate."""
    try:
        yield
    except (Failure, OSError) as error:
        module.fail_json(msg=without_secrets(str(error)), cause=getattr(error, "cause", Failure.cause))
