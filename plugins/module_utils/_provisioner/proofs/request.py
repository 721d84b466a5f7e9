"""What a proof is asked to do. The ``tool_proof`` module documents each field."""

import pwd
import time
from typing import Any, Callable, NamedTuple, Optional, Sequence, cast

from ..._common import as_user, limits, shells
from ..._common.shells import ShellKind
from ..types.measurements import Measured

# For the login shell, nvidia-smi, nsys status and cleaning up.
SPARE_SECONDS = 120


class Request(NamedTuple):
    account: pwd.struct_passwd
    timeout: int
    program: Optional[str] = None
    prefix: Sequence[str] = ()
    allow_busy: bool = False
    allow_display: bool = False
    path: Optional[str] = None
    shell_setup: Optional[str] = None
    shared_files: bool = False
    shell: ShellKind = "site"
    # The rest are no options of the module.
    at_login: Optional[limits.Limits] = None
    session: Optional[shells.Session] = None
    converts_timestamps: bool = False

    @classmethod
    def checked(cls, user: str, **fields: Any) -> "Request":
        account = as_user.account_to_run(user, fields.get("program"))
        return cls(account, at_login=limits.at_login([account]).get(user), **fields)

    def run(self, work: Callable[[], Measured], more_seconds: int = 0) -> Measured:
        """What the work measured as the user."""
        # A scheduler is asked for two jobs: one to see where they land, and the work.
        seconds = self.timeout * (2 if self.prefix else 1) + more_seconds + SPARE_SECONDS
        (measured,) = as_user.run_jobs([(self.account, work)], seconds)
        return self.stamped(measured)

    def stamped(self, measured: as_user.Result) -> Measured:
        """With who made it and when."""
        return {
            **cast(Measured, measured),
            "user": self.account.pw_name,
            "ran_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }

    def in_session(self) -> shells.Session:
        return self.session or shells.session(self.account, self.shell, self.shell_setup, self.at_login)
