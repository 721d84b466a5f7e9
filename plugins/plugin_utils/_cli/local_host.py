"""The engine's ``Remote`` for the machine that the command runs on, as the user who called it."""

from __future__ import annotations

import os
import pwd
import sys
from collections.abc import Mapping
from typing import Any

from ...module_utils._common.errors import Failure
from ...module_utils._provisioner.facts.gather import GROUPS, gather
from ...module_utils._provisioner.proofs import registry, sampling
from ...module_utils._provisioner.proofs.request import Request
from .._provisioner.engine.remote import Result
from .._provisioner.report.summary import printable


def caller() -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(os.geteuid())
    except KeyError:
        raise Failure(f"the user id {os.geteuid()} has no account here") from None


class LocalRemote:
    check_mode, is_controller, login_user = False, True, None

    def __init__(self) -> None:
        self.name = os.uname().nodename

    def run(self, module: str, options: Mapping[str, Any]) -> Result:
        """Only the two modules that change nothing."""
        try:
            return {"host_facts": _facts, "tool_proof": _proof}[module](options)
        except (Failure, OSError) as error:
            return {"failed": True, "msg": str(error), "cause": getattr(error, "cause", Failure.cause)}
        finally:
            _show_progress("")

    def log(self, details: str) -> None:
        sys.stderr.write(details)


def _facts(options: Mapping[str, Any]) -> Result:
    _show_progress("Looking at this machine...")
    facts = gather([caller().pw_name], None, GROUPS, options["tools"], [], "", as_called=True)
    return {"ansible_facts": {"gpulab_profiling": facts}}


def _proof(options: Mapping[str, Any]) -> Result:
    name = options["proof"]
    if options["user"] != caller().pw_name:
        raise Failure(f"this proof must be made as {options['user']}")
    if name in registry.NEED_SQLITE and not sampling.HAS_SQLITE:
        raise Failure(f"{sys.executable} lacks the sqlite3 module, which reads the report")
    _show_progress(f"Trying {name}. If it fails, finding the cause can take a minute...")
    given = {field: value for field, value in options.items() if field in Request._fields}
    return {"measured": registry.prove(name, Request(caller(), **{**given, "shell": "present"}))}


def _show_progress(words: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(f"\r\x1b[K{printable(words)}")
        sys.stderr.flush()
