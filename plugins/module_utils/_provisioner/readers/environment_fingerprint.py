"""Make a checksum of a user's variables, limits, umask and groups, with their own name and home left out.

A profiler behaves alike for users with the same checksum, so it need be tested as only one of them.
"""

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


def of_session(session: Session, account: pwd.struct_passwd) -> str:
    own = re.compile(rf"\b({re.escape(account.pw_name)}|{account.pw_uid})\b")

    def anonymous(name: str, part: str) -> object:
        """Drop the user's name from a value, unless that is a folder of their own libraries."""
        plain = own.sub("USER", re.sub(rf"^{re.escape(account.pw_dir)}(?=/|$)", "~", part))
        if plain == part or not part.startswith("/"):
            return plain
        return part if name.startswith("LD_") and os.path.exists(part) else (plain, access_to(part))

    variables = [
        (name, [anonymous(name, part) for part in value.split(":")])
        for name, value in sorted(session.environment.items())
        if not IGNORED_VARIABLES.fullmatch(name)
    ]
    groups = [name for name in accounts.group_names(account) if name != account.pw_name]
    settings = read_text(os.path.join(account.pw_dir, NSYS_CONFIGURATION))
    return checksum([variables, sorted(session.limits.items()), session.umask, groups, settings])


def checksum(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def paths_in(session: Session) -> List[str]:
    """List the paths in the variables. The checksum can depend on the user's access to them."""
    values = [value for name, value in session.environment.items() if not IGNORED_VARIABLES.fullmatch(name)]
    return sorted({part for value in values for part in value.split(":") if part.startswith("/")})


def access_to(path: str) -> List[bool]:
    return [os.path.isdir(path), os.access(path, os.R_OK), os.access(path, os.W_OK)]
