"""The environment a user has in a login shell, over ``ssh host command`` and under sudo."""

import os
import pwd
import re
import shutil
from typing import Any, Dict, Optional

from .. import _commands
from .._errors import Failure
from .files import read_text

SSHD_PATH = "/usr/local/bin:/usr/bin:/bin"
SHELL_SECONDS = 20
# Valid in sh, csh and fish. The first NUL ends whatever the start-up files printed.
PRINT_ENVIRONMENT = """/bin/sh -c 'printf "\\000"; exec /usr/bin/env -0'"""


def environment(account: pwd.struct_passwd, login: bool) -> Dict[str, str]:
    """Start the user's shell as sshd would. Its start-up files run, so call this as that user."""
    shell = account.pw_shell
    if os.path.basename(shell) in ("", "nologin", "false") or not os.access(shell, os.X_OK):
        shell = "/bin/sh"
    start = {
        "PATH": SSHD_PATH,
        **dict(re.findall(r"""^\s*(?:export )?(\w+)=["']?([^"'\n]*)""", read_text("/etc/environment"), re.M)),
        "HOME": account.pw_dir,
        "USER": account.pw_name,
        "LOGNAME": account.pw_name,
        "SHELL": shell,
        "SSH_CLIENT": "127.0.0.1 0 22",  # makes bash read ~/.bashrc, as it does under sshd
    }
    name = ("-" if login else "") + os.path.basename(shell)
    output = _commands.run([name, "-c", PRINT_ENVIRONMENT], SHELL_SECONDS, env=start, executable=shell)
    variables = dict(entry.split("=", 1) for entry in output.stdout.split("\0")[1:] if "=" in entry)
    if not variables:
        raise Failure(f"the shell {shell} {output.problem}")
    return variables


def sudo_path() -> Optional[str]:
    """sudo's ``secure_path``. None when it has none, and when we are not root and so cannot ask."""
    if os.geteuid() != 0:
        return None
    said = _commands.run(["sudo", "-V"]).stdout
    path = re.search(r"^Value to override user's \$PATH with: (.+)", said, re.MULTILINE)
    return path.group(1) if path else None


def look_up(command: str, account: pwd.struct_passwd, secure_path: Optional[str]) -> Dict[str, Any]:
    """Which file the command's name leads this user to, by each route. Call this as that user."""
    login_path = environment(account, login=True).get("PATH", "")
    paths = {
        "login": login_path,
        "ssh": environment(account, login=False).get("PATH", ""),
        "sudo": secure_path or login_path,
    }
    found = {route: shutil.which(command, path=path) for route, path in paths.items()}
    return {
        route: path and {"path": path, "real_path": os.path.realpath(path)} for route, path in found.items()
    }
