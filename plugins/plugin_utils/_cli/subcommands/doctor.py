"""gpulab-profiling doctor: try each tool in the caller's shell, and say what to do where one fails."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import time

from ....module_utils._common.errors import Failure, required
from ..._common.text import printable
from ..._provisioner.engine import saved_facts
from .. import answers, local_host, metrics


def run(options: argparse.Namespace) -> int:
    target = options.save_facts
    if target and (os.path.lexists(target) or not os.access(target.parent, os.W_OK)):
        raise Failure(f"{target} {'exists already' if os.path.lexists(target) else 'cannot be written'}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a proof removes its files
    if options.quick and os.geteuid() == 0:
        # A health check. Slurm gives it no PATH, and cron and sudo one without /usr/local/bin.
        local_host.use_plain_environment(local_host.caller())
    tools = {"profiling_tools": list(options.tools)} if options.tools else {}
    examined, answer = answers.examine({**tools, "profiling_prove": "never" if options.quick else "always"})
    if options.format == "json":
        sys.stdout.write(json.dumps(answer, indent=1) + "\n")
    elif options.format == "prometheus":
        sys.stdout.write(metrics.render(answer, time.time()))
    else:
        sys.stdout.write(answers.as_text(answer))
    state = examined.state
    if target and state.observed:
        saved = saved_facts.Saved(
            answer["host"], required(examined.facts), state.settings, state.measurements
        )
        saved_facts.save(target, saved)
        sys.stderr.write(printable(f"The facts are saved in {target}.") + "\n")
    return 0 if answer["works"] else 1
