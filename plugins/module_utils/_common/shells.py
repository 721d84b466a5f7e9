"""Learn the environment, limits and umask that a user's shell hands to programs, by starting that shell.

Call this as that user. Only the kinds of shell in ``PERSONAL`` run the user's own start-up files, such as
~/.bashrc, since those can do harm. The other kinds read the site's files alone, such as /etc/profile.
"""

import glob
import os
import pwd
import re
import shlex
import shutil
import string
from typing import Callable, Dict, List, NamedTuple, Optional, Sequence

from . import as_user, commands, descendants, limits, unattended_shell
from .catalog import LAYOUTS
from .errors import Failure
from .files import read_text
from .typing_compat import Literal

# With the site's files alone: a login, and `ssh host command`. With the user's own too: an interactive login,
# a batch job's login shell, and `ssh host command`. Last, the shell that called us.
ShellKind = Literal["site", "site_ssh", "terminal", "login", "ssh", "present"]
PERSONAL: Sequence[ShellKind] = ("terminal", "login", "ssh")
SSHD_PATH = "/usr/local/bin:/usr/bin:/bin"
SITE_FILES = {"site": "/etc/profile", "site_ssh": "/etc/bash.bashrc"}
SHELL_SECONDS = 20
JOB_SECONDS = 10  # for what personal files leave in the background
# For one shell, and for ending all that it started.
MAX_SECONDS = SHELL_SECONDS + JOB_SECONDS + 2 * descendants.MAX_SECONDS
USUAL_UMASK = 0o022
# A start-up file then seems to be in a multiplexer, finds no place for another, and saves no history.
GUARDS = {
    **{"TMUX": "/nonexistent,0,0", "STY": "none", "ZELLIJ": "0"},
    **dict.fromkeys(("TMUX_TMPDIR", "SCREENDIR", "HISTFILE"), os.devnull),
}
MULTIPLEXER = re.compile(r"(?i)Name:\s+(tmux|screen|tmate|zellij|dtach|abduco)\b")
# A site's file may source one in the home, as SUSE's /etc/profile does with ~/.bashrc. Under extdebug, this
# trap's status 1 skips the next command, and 2 leaves the file that is being sourced.
WITHOUT_THE_HOME = r"""
_gpulab_skip() {
    case ${BASH_ENV-} in "$HOME"/* | [~$]*) unset BASH_ENV ;; esac
    [[ ${BASH_SOURCE[1]-} != "$HOME"/* && $PWD/${BASH_SOURCE[1]-} != "$HOME"/.* ]] || return 2
    [[ $BASH_COMMAND != @(.|source)\ ?(\")@(\$HOME|\$\{HOME\}|\~)?(\")/* ]]
}
set +p; shopt -s extdebug; trap '_gpulab_skip "$_"' DEBUG
[ ! -r FILE ] || . FILE
trap - DEBUG; shopt -u extdebug
"""
SETUP_BEGINS = "gpulab-profiling: set-up"
SETUP_ADVICE = (
    "It runs in bash after /etc/profile, and without ~/.bashrc, so it must load what it needs, as in "
    "`source /opt/conda/etc/profile.d/conda.sh && conda activate ml`."
)
# Valid in sh, csh and fish. The first NUL ends whatever the start-up files printed.
PRINT_SESSION = (
    """/bin/sh -c 'printf "\\000"; umask; while read -r line; do echo "$line"; done </proc/self/limits; """
    """printf "\\000"; exec /usr/bin/env -0'"""
)
PRINT_ALIASES = "".join(f"alias {layout.commands[0]}; " for layout in LAYOUTS.values() if layout.commands)
# As bash and zsh print one that is only a path. One with more words may hold sudo, and is not followed.
ALIAS = re.compile(r"(?m)^(?:alias )?([\w-]+)='?([/~$][^\s']*)'?$")


class Session(NamedTuple):
    """What a program inherits from a shell."""

    environment: Dict[str, str]
    limits: limits.Limits
    umask: int = USUAL_UMASK
    aliases: Optional[Dict[str, str]] = None
    noise: int = 0  # how many characters the start-up files printed

    def find(self, command: str) -> Optional[str]:
        return shutil.which((self.aliases or {}).get(command, command), path=self.environment.get("PATH", ""))

    def require(self, command: str, chosen: Optional[str] = None) -> str:
        """Return the copy that was chosen, or else the one that this session finds."""
        found = chosen or self.find(command)
        if not found:
            raise Failure(f"{command} is not on PATH")
        return found

    def for_tools(self) -> "Session":
        """Return a copy in which no tool runs start-up files: gdb starts $SHELL, and ncu is a script."""
        kept = {name: value for name, value in self.environment.items() if name not in commands.START_UP}
        return self._replace(environment={**kept, "SHELL": "/bin/sh", "VSCODE_CLI": "1"})

    def run(
        self,
        argv: Sequence[str],
        timeout: float,
        environment: Dict[str, str],
        folder: str,
        is_stuck: Callable[[], bool] = lambda: False,
    ) -> commands.Output:
        """Run a program under the session's limits and umask."""
        prepare = unattended_shell.entering(self.limits, self.umask)
        return commands.run(argv, timeout, environment, folder, is_stuck=is_stuck, prepare=prepare)


def bare_environment() -> Dict[str, str]:
    return {"PATH": SSHD_PATH, "LC_ALL": "C", "HOME": "/nonexistent"}


def can_log_in_to(shell: str) -> bool:
    return os.path.basename(shell) not in ("nologin", "false", "true") and os.access(
        shell or "/bin/sh", os.X_OK
    )


def clean(account: pwd.struct_passwd) -> Session:
    """Return a session that has nothing from any start-up file."""
    name = account.pw_name
    variables = {"PATH": SSHD_PATH, "HOME": account.pw_dir, "USER": name, "LOGNAME": name}
    return Session(variables, limits.usual()).for_tools()


def environment(account: pwd.struct_passwd) -> Dict[str, str]:
    """Return the variables that the site's login files give this user, made safe for a tool."""
    return session(account, "site").for_tools().environment


def session(
    account: pwd.struct_passwd,
    kind: ShellKind,
    setup: Optional[str] = None,
    at_login: Optional[limits.Limits] = None,
) -> Session:
    """Start a shell as sshd would, and run ``setup`` in it."""
    if kind == "present":
        umask = os.umask(USUAL_UMASK)
        os.umask(umask)
        return Session(dict(os.environ), limits.own(), umask)
    shell = _shell(account, kind, at_login or limits.own())
    # Through eval, so that a comment or a ; at its end takes nothing of ours with it.
    first = f"eval {shlex.quote(setup.strip())} && " if setup and account.pw_uid != 0 else ""
    home = account.pw_dir if os.access(account.pw_dir, os.X_OK) else "/"
    return (_personal if kind in PERSONAL else _of_the_site)(account, kind, shell, first, home)


def in_turn(setup: Optional[str], then: Optional[str]) -> Optional[str]:
    """Join the site's own set-up commands and ours. Through eval, theirs may end in a comment."""
    return f"eval {shlex.quote(setup.strip())} && {then}" if setup and then else setup or then


def _shell(account: pwd.struct_passwd, kind: ShellKind, limited: limits.Limits) -> unattended_shell.Shell:
    pam = dict(re.findall(r"""^\s*(?:export )?(\w+)=["']?([^"'\n]*)""", read_text("/etc/environment"), re.M))
    name = account.pw_name
    start = {"PATH": SSHD_PATH, **pam, "HOME": account.pw_dir, "USER": name, "LOGNAME": name, **GUARDS}
    if kind in PERSONAL:
        program = account.pw_shell if account.pw_shell and can_log_in_to(account.pw_shell) else "/bin/sh"
        words = [("" if kind == "ssh" else "-") + os.path.basename(program)]
        start["SSH_CLIENT"] = "127.0.0.1 0 22"  # makes bash read ~/.bashrc, as it does under sshd
    else:
        # Whatever the user's shell is: zsh, fish and tcsh cannot read the site's files without the user's.
        # With -p bash ignores BASH_ENV, and as no login shell it does not read ~/.bash_logout.
        program, words = "/bin/bash", ["bash", "--norc", "-p"]
    if kind == "terminal":
        start.update(TERM="xterm", SSH_CONNECTION="127.0.0.1 0 127.0.0.1 22")
    return unattended_shell.Shell(program, words, {**start, "SHELL": program}, limited, USUAL_UMASK)


def _of_the_site(
    account: pwd.struct_passwd, kind: ShellKind, shell: unattended_shell.Shell, first: str, home: str
) -> Session:
    is_read = kind == "site" or os.path.basename(account.pw_shell) == "bash"
    command = WITHOUT_THE_HOME.replace("FILE", shlex.quote(SITE_FILES[kind] if is_read else os.devnull))
    if kind == "site":
        command += f"echo; {{ {PRINT_ALIASES}}} 2>/dev/null; echo {SETUP_BEGINS}; echo {SETUP_BEGINS} >&2\n"
    texts = unattended_shell.run(
        shell, command + first + PRINT_SESSION, home, SHELL_SECONDS, unattended_shell.pipes()
    )
    found = _parse(texts[0], shell)
    if found:
        return found
    output = (
        commands.excerpt("".join(text.rpartition(SETUP_BEGINS)[2] for text in texts)) or "it said nothing"
    )
    if first and SETUP_BEGINS in "".join(texts):
        raise Failure(f"profiling_shell_setup failed: {output.rstrip('.')}. {SETUP_ADVICE}")
    raise Failure(f"{SITE_FILES[kind]}, or a file that it reads, broke the shell: {output}")


def _personal(
    account: pwd.struct_passwd, kind: ShellKind, shell: unattended_shell.Shell, first: str, home: str
) -> Session:
    """Run the user's own start-up files. What they print may hold a secret, so no error quotes it."""
    live = _live_multiplexer()
    if live:
        raise Failure(f"their start-up files were not run, as those could reach their live {live} session")

    def keep_the_shell() -> Dict[str, List[str]]:
        os.setsid()
        wiring, command = unattended_shell.pipes(), first + PRINT_SESSION
        if kind == "terminal":
            wiring, command = unattended_shell.own_terminal(), f"echo; {PRINT_ALIASES}{command} >/dev/tty"
        try:
            return {"texts": unattended_shell.run(shell, command, home, SHELL_SECONDS, wiring)[:1]}
        finally:
            unattended_shell.wait_for_jobs(wiring, JOB_SECONDS)

    (answer,) = as_user.run_jobs([(account, keep_the_shell)], MAX_SECONDS)
    found = "texts" in answer and _parse(answer["texts"][0], shell)
    if not found:
        or_setup = ", or profiling_shell_setup failed" if first else ""
        raise Failure(answer.get("error", f"a start-up file ended or replaced the shell{or_setup}"))
    return found


def _live_multiplexer() -> Optional[str]:
    """Name a tmux or screen that this user runs. Start-up files could reach it, whatever we set."""
    for status in map(read_text, glob.glob("/proc/[0-9]*/status")):
        found = MULTIPLEXER.match(status)
        if found and f"\nUid:\t{os.getuid()}\t" in status and "\nState:\tZ" not in status:
            return found[1].lower()
    return None


def _parse(output: str, shell: unattended_shell.Shell) -> Optional[Session]:
    found = re.search(r"(?s)\0([0-7]+)\n([^\0]*)\0(.*)\0", output)
    if not found:
        return None
    entries = dict(entry.split("=", 1) for entry in found[3].split("\0") if "=" in entry)
    variables = {name: value for name, value in entries.items() if GUARDS.get(name) != value}
    printed = output[: found.start()]
    aliases = {
        name: string.Template(re.sub("^~", "$HOME", path)).safe_substitute(variables)
        for name, path in ALIAS.findall(printed)
    }
    return Session(variables, limits.parse(found[2]) or shell.limits, int(found[1], 8), aliases, len(printed))


def sudo_path() -> Optional[str]:
    """sudo's ``secure_path``. None when it has none, and when we are not root and so cannot ask."""
    if os.geteuid() != 0:
        return None
    output = commands.run(["sudo", "-V"]).stdout
    if output.startswith("Sudo version"):
        path = re.search(r"^Value to override user's \$PATH with: (.+)", output, re.MULTILINE)
        return path.group(1) if path else None
    # sudo-rs lists no settings, so see what a command gets. The classic sudo would refuse under requiretty.
    given = f"{commands.SYSTEM_PATH}:/nonexistent"
    environment = {**commands.system_environment(), "PATH": given}
    got = commands.run(["sudo", "-n", "/usr/bin/printenv", "PATH"], env=environment).stdout.strip()
    return None if got in ("", given) else got
