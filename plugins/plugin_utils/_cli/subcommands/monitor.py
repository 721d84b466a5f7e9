"""gpulab-profiling monitor: run the doctor as an ordinary user, and write its answer for Prometheus.

A timer runs this. No start-up file is read, so that one user's mistake raises no alert about the host.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from typing import cast

from ....module_utils._common import as_user
from ....module_utils._common.as_user import account_of
from ....module_utils._common.errors import Failure
from ....module_utils._provisioner.readers.health_timer import METRICS_FILE
from ....module_utils._provisioner.state.store import write_atomically
from ..._common.text import printable
from .. import answers, local_host, metrics
from ..answers import Answer

MAX_SECONDS = 3000  # within the time that systemd allows


def run(options: argparse.Namespace) -> int:
    user, file = options.user, options.file
    account = account_of(user)
    if account.pw_uid == 0 or not as_user.can_act_as(account):
        raise Failure("--user must name an ordinary user, and only root can name another than the caller")
    if file.is_dir():
        raise Failure(f"{file} is a folder; name a file in it, such as {file / METRICS_FILE}")
    if not file.parent.is_dir():
        raise Failure(f"the folder {file.parent} does not exist")
    if not os.access(file.parent, os.W_OK):
        raise Failure(f"this user cannot write to {file.parent}")

    def examine() -> Answer:
        local_host.use_plain_environment(account)
        return answers.examine(
            {"profiling_proof_on_busy_gpu": False, "profiling_proof_on_display_gpu": False}
        )[1]

    [result] = as_user.run_jobs([(account, examine)], MAX_SECONDS)
    answer = answers.of_failure(user) if "error" in result else cast(Answer, result)
    write_atomically(file, metrics.render(answer, time.time()).encode(), 0o644)
    output = (
        f"The check failed: {printable(result['error'])}\n" if "error" in result else answers.as_text(answer)
    )
    sys.stdout.write(output)
    return 0
