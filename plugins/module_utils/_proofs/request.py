"""What a proof is asked to do. The ``tool_proof`` module documents each field."""

import pwd
import shutil
from typing import Dict, NamedTuple, Optional, Sequence

from .._errors import Failure


class Request(NamedTuple):
    account: pwd.struct_passwd
    timeout: int
    program: Optional[str] = None
    prefix: Sequence[str] = ()
    allow_busy: bool = False
    allow_display: bool = False
    path: Optional[str] = None

    def command(self, name: str, environment: Dict[str, str]) -> str:
        """The copy that was asked for, or else the one that the user's login shell finds."""
        found = self.program or shutil.which(name, path=environment.get("PATH", ""))
        if not found:
            raise Failure(f"{name} is not on PATH")
        return found
