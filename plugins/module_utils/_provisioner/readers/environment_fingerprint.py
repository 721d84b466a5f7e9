"""A checksum of all in a session that can bear on a tool. Users who share it share one proof."""

import hashlib
import os
import pwd
import re
from typing import List

from ..._common.files import read_text
from ..._common.shells import Session
from . import accounts
from .homes import NSYS_CONFIGURATION

# Every other variable counts, as nobody knows all that can break a tool. Of PATH, what it leads to counts.
IGNORED_VARIABLES = re.compile(
    r"PATH|_|(OLD)?PWD|SHLVL|SHELL|HOSTNAME|MAIL|(COLOR)?TERM|LINES|COLUMNS|PS\d|R?PROMPT\w*|HIST\w+|LESS\w*"
    r"|LS_?COLORS|EDITOR|VISUAL|(MAN)?PAGER|(MAN|INFO)PATH|(SSH|GPG|GIT|XDG_SESSION|BASH_FUNC)_.*|which_declare"
    r"|XDG_DATA_DIRS|KRB5CCNAME"
)


def of(session: Session, account: pwd.struct_passwd) -> str:
    own = re.compile(rf"\b({re.escape(account.pw_name)}|{account.pw_uid})\b")

    def for_anybody(name: str, part: str) -> object:
        """A path of the user's own counts by its state, and a folder of their own libraries as it is."""
        plain = own.sub("USER", re.sub(rf"^{re.escape(account.pw_dir)}(?=/|$)", "~", part))
        if plain == part or not part.startswith("/"):
            return plain
        return part if name.startswith("LD_") and os.path.exists(part) else (plain, state_of(part))

    variables = [
        (name, [for_anybody(name, part) for part in value.split(":")])
        for name, value in sorted(session.environment.items())
        if not IGNORED_VARIABLES.fullmatch(name)
    ]
    groups = [name for name in accounts.group_names(account) if name != account.pw_name]
    settings = read_text(os.path.join(account.pw_dir, NSYS_CONFIGURATION))
    traits = [variables, sorted(session.limits.items()), session.umask, groups, settings]
    return hashlib.sha256(ascii(traits).encode()).hexdigest()[:16]


def paths_in(session: Session) -> List[str]:
    """Those whose state the checksum can depend on."""
    values = [value for name, value in session.environment.items() if not IGNORED_VARIABLES.fullmatch(name)]
    return sorted({part for value in values for part in value.split(":") if part.startswith("/")})


def state_of(path: str) -> List[bool]:
    return [os.path.isdir(path), os.access(path, os.R_OK), os.access(path, os.W_OK)]
