"""The interface through which set-up, the doctor and the other playbooks reach one host.

It keeps their logic free of Ansible, so that the command gpulab-profiling and the tests can run it too.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Dict, Protocol

from ....module_utils._common.commands import excerpt
from ..settings.records import UserFile

Result = Dict[str, Any]  # of a module. One that has failed has "failed", "msg" and perhaps "cause".


class Remote(Protocol):
    name: str
    check_mode: bool
    is_controller: bool

    @property
    def login_user(self) -> str | None: ...

    def run(self, module: str, options: Mapping[str, object]) -> Result:
        """Run one of the collection's modules. Raises Stop when none can run on the host."""

    def give_up_root(self) -> None:
        """Run all later modules as the account that logs in."""

    def temporary_path(self, name: str) -> str:
        """A path on the host that is gone when the step ends."""

    def push(self, local: Path) -> str:
        """Copy a file to a temporary path on the host, and return that path."""

    def fetch(self, remote: str, local: Path) -> None: ...

    def keep(self, remote: str, name: str) -> str:
        """Move a file from a temporary path to a new folder in the login's home. Return where it is."""

    def discard(self, remote: str) -> None:
        """Remove a folder that a module left for a later step, if the host still answers."""

    def download(self, file: UserFile, ca_certificate: str | None) -> Path:
        """Fetch a URL to the controller."""

    def fetch_once(self, key: str, name: str, fetch: Callable[[Path], None]) -> Path:
        """A file on the controller, which the first host of the run to ask for that key fetches."""

    def tell(self, words: str) -> None:
        """Show a line at once, before a step that takes long."""

    def log(self, details: str) -> None:
        """Write details, such as a traceback, that only -vvv shows."""


def describe_failure(result: Mapping[str, Any]) -> str:
    """A failed module's message and what it printed, as one short text."""
    output = excerpt(result.get("module_stderr") or "") or excerpt(result.get("module_stdout") or "")
    message = excerpt(re.sub(r"^((Task|Module|Action) failed: )+", "", str(result.get("msg", "It failed."))))
    return " ".join(filter(None, (message, output)))
