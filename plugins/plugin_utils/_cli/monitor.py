"""gpulab-profiling monitor: the doctor as an ordinary user in a plain environment, for a timer to run."""

from __future__ import annotations

import os
import pwd
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import cast

from ...module_utils._common import as_user as _as_user
from ...module_utils._common.errors import Failure
from ...module_utils._provisioner.readers.accounts import account_of
from ...module_utils._provisioner.readers.health_timer import METRICS_FILE
from ...module_utils._provisioner.state.store import write_atomically
from .._provisioner.report.summary import printable
from . import answers, metrics
from .answers import Answer

MOST_SECONDS = 3000  # within the time that systemd allows
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def use_plain_environment(account: pwd.struct_passwd) -> None:
    os.environ.clear()
    name = account.pw_name
    os.environ.update(PATH=PATH, HOME=account.pw_dir, USER=name, LOGNAME=name, LANG="C.UTF-8")


def monitor(user: str, file: Path, examine: Callable[[], Answer]) -> None:
    """No start-up file is read, so that one user's mistake raises no alert about the host."""
    account = account_of(user)
    if account.pw_uid == 0 or not _as_user.can_act_as(account):
        raise Failure("--user must name an ordinary user, and only root can name another than the caller")
    if file.is_dir():
        raise Failure(f"{file} is a folder; name a file in it, such as {file / METRICS_FILE}")
    if not file.parent.is_dir():
        raise Failure(f"the folder {file.parent} does not exist")
    if not os.access(file.parent, os.W_OK):
        raise Failure(f"this user cannot write to {file.parent}")

    def as_user() -> Answer:
        use_plain_environment(account)
        return examine()

    [result] = _as_user.run_jobs([(account, as_user)], MOST_SECONDS)
    answer = answers.of_failure(user) if "error" in result else cast(Answer, result)
    write_atomically(file, metrics.render(answer, time.time()).encode(), 0o644)
    said = (
        f"The check failed: {printable(result['error'])}\n" if "error" in result else answers.as_text(answer)
    )
    sys.stdout.write(said)
