"""The parameters of one proof, a test run of a tool as a user. The ``tool_proof`` module documents them."""

import pwd
from typing import Any, Mapping, NamedTuple, Optional, Sequence

from ..._common import limits, shells
from ..._common.shells import ShellKind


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
    at_login: Optional[limits.Limits] = None  # the limits that PAM gives the user
    session: Optional[shells.Session] = None
    converts_timestamps: bool = False  # run nsys with the setting that WSL2 needs

    @classmethod
    def from_options(cls, account: pwd.struct_passwd, options: Mapping[str, Any]) -> "Request":
        return cls(account, **{name: value for name, value in options.items() if name in cls._fields})

    def in_session(self) -> shells.Session:
        """Return the environment and limits that the tool gets, starting the user's shell if need be."""
        return self.session or shells.session(self.account, self.shell, self.shell_setup, self.at_login)
