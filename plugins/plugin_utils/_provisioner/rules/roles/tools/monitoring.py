"""Decide whether to install the systemd timer that checks a host's profilers hourly and writes metrics."""

from __future__ import annotations

import posixpath
import shlex

from ......module_utils._provisioner.readers import health_timer
from ......module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PATH
from ....._common.findings import Finding, curable
from ....._common.release import numbers
from ....model.plan import Outcome, TimerStep
from ...host import Host


def _obstacle(host: Host) -> Finding | None:
    """Say why no timer can run on this host; None if one can."""
    timer, command = host.facts["health_timer"], host.facts["command"]
    if not host.settings.host_command or not command or numbers(command["python"]) < OLDEST_PYTHON:
        why = "gpulab-profiling is not installed"
        remedy = "Leave profiling_host_command on, with Python 3.8 or newer."
    elif not timer or not timer["has_systemd"] or not (timer["booted"] or host.in_chroot):
        why, folder = "systemd is not running", host.settings.metrics_dir
        file = posixpath.join(folder, health_timer.METRICS_FILE)
        check = shlex.join([PATH, "monitor", "--user", host.facts["prover"]["name"], file])
        remedy = f"Create {folder}, and have cron run `{check} >/dev/null` as root."
    else:
        return None
    return Finding("monitoring_off", f"Nothing checks this host, as {why}.", remedy)


def step(host: Host) -> TimerStep | None:
    """Return the options of the module health_timer; None if no timer is wanted, or none can run here."""
    if not host.settings.monitoring or _obstacle(host):
        return None
    user = host.facts["prover"]["name"]
    return {"user": user, "folder": host.settings.metrics_dir, "live": not host.in_chroot}


def decide(host: Host) -> Outcome:
    wanted, found = step(host), host.facts["health_timer"]
    if not wanted or not found:
        obstacle = _obstacle(host)
        return Outcome([obstacle] if obstacle and host.settings.monitoring else [], {})
    is_written = found["units"] == health_timer.units(wanted["user"], wanted["folder"])
    if is_written and found["enabled"] and (found["running"] or host.in_chroot):
        return Outcome([], {})
    state = "stopped or disabled" if is_written else "absent or outdated"
    change = f"check every hour as {wanted['user']}, and write the metrics to {wanted['folder']}"
    finding = curable("monitoring_off", f"{health_timer.NAME}.timer is {state}.", change)
    return Outcome([finding], {"timers": [wanted]})
