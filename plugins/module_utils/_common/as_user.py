"""Call a Python function with one user's rights, in a child process that is killed if it hangs.

Root must not read users' files or run their programs itself, and a home on NFS can hang for ever. The
result comes back as JSON. Whatever the function has started is ended with it, unless the caller says not.
"""

import functools
import json
import math
import os
import pwd
import select
import signal
import time
from typing import Any, Callable, Dict, List, Mapping, Optional, Sequence, Tuple

from . import descendants
from .errors import Failure, Hangs
from .files import only_root_can_change

Result = Dict[str, Any]
Job = Tuple[pwd.struct_passwd, Callable[[], Mapping[str, Any]]]

JOBS_AT_ONCE = 8
USERS_AT_ONCE = 32
MAX_RESULT_MIB = 8
# The options of each module that runs a tool as a user.
OPTIONS = {
    "user": {"type": "str", "required": True},
    "program": {"type": "str"},
    "timeout": {"type": "int", "default": 180},
    "prefix": {"type": "list", "elements": "str", "default": []},
    "shell_setup": {"type": "str"},
}


def can_act_as(account: pwd.struct_passwd) -> bool:
    return os.geteuid() in (0, account.pw_uid)


def account_of(name: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(name)
    except KeyError:
        raise Failure(f"there is no account {name}") from None


def account_to_run(user: str, program: Optional[str]) -> pwd.struct_passwd:
    """Return the user's account. Raises Failure if this process may not safely run ``program`` as them."""
    account = account_of(user)
    if not can_act_as(account):
        raise Failure(f"only root can act as {user}, so this needs sudo; add -K if that asks for a password")
    if account.pw_uid == 0 and not (program and only_root_can_change(program)):
        raise Failure("as root, program must name a copy that no ordinary user can change")
    return account


def unprivileged_account() -> pwd.struct_passwd:
    """Return the account that runs a program which we only inspect: nobody, if this process is root's."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())


def run_jobs(jobs: Sequence[Job], timeout: float, at_once: int = JOBS_AT_ONCE) -> List[Result]:
    """Run each function as its user. The result of one that raised, died or hung is ``{"error": ...}``."""
    results: List[Result] = []
    for first in range(0, len(jobs), at_once):
        children = [_start(*job) for job in jobs[first : first + at_once]]
        deadline = time.monotonic() + timeout
        results += [_collect(pid, pipe, deadline, timeout) for pid, pipe in children]
    return results


def run_program_of(account: pwd.struct_passwd, work: Callable[[], Mapping[str, Any]]) -> Result:
    """Run a function that starts a user's own program: without a time limit, and ending no process."""
    return _collect(*_start(account, work, ends_descendants=False), math.inf, math.inf)


def for_each(
    accounts: Sequence[pwd.struct_passwd],
    work: Callable[[pwd.struct_passwd], Mapping[str, Any]],
    timeout: float,
    at_once: int = USERS_AT_ONCE,
) -> Dict[str, Result]:
    """Run one function as each user. If a whole batch hangs, a server is down, so the rest are not tried."""
    results: Dict[str, Result] = {account.pw_name: {"error": "was not tried"} for account in accounts}
    for first in range(0, len(accounts), at_once):
        batch = accounts[first : first + at_once]
        answers = run_jobs(
            [(account, functools.partial(work, account)) for account in batch], timeout, at_once
        )
        results.update(zip((account.pw_name for account in batch), answers))
        if all("timed_out" in answer for answer in answers):
            break
    return results


def _start(
    account: pwd.struct_passwd, work: Callable[[], Mapping[str, Any]], ends_descendants: bool = True
) -> Tuple[int, int]:
    reader, writer = os.pipe()
    pid = os.fork()
    if pid:
        os.close(writer)
        return pid, reader
    try:
        # An abandoned child must not keep Ansible's connection open.
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        with os.fdopen(writer, "w", encoding="utf-8") as pipe:
            answer = json.dumps(_work_as(account, work, ends_descendants))
            too_long = json.dumps({"error": f"gave an answer of more than {MAX_RESULT_MIB} MiB"})
            pipe.write(answer if len(answer) <= MAX_RESULT_MIB * 2**20 else too_long)
    finally:
        os._exit(0)  # the parent's exit handlers are not ours to run


def _work_as(
    account: pwd.struct_passwd, work: Callable[[], Mapping[str, Any]], ends_descendants: bool
) -> Result:
    try:
        os.chdir("/")
        if ends_descendants:
            descendants.adopt()
        if os.geteuid() != account.pw_uid:
            os.initgroups(account.pw_name, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)
        return dict(work())
    except Hangs as error:
        return {"error": str(error), "timed_out": True}
    except Failure as error:
        return {"error": str(error)}
    except Exception as error:  # whatever it was, the parent has to hear of it
        return {"error": f"{type(error).__name__}: {error}"}
    finally:
        if ends_descendants:
            descendants.end()


def _collect(pid: int, pipe: int, deadline: float, timeout: float) -> Result:
    received = b""
    with os.fdopen(pipe, "rb", buffering=0) as stream:
        while select.select(
            [stream], [], [], None if deadline == math.inf else max(0, deadline - time.monotonic())
        )[0]:
            chunk = stream.read(65536)
            if not chunk:
                os.waitpid(pid, 0)
                result: Result = json.loads(received) if received else {"error": "died without an answer"}
                return result
            received += chunk
    os.kill(pid, signal.SIGKILL)
    return {"error": f"gave no answer within {timeout:g} s", "timed_out": True}
