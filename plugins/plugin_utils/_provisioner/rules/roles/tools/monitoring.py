"""The timer that checks a host unattended."""

from __future__ import annotations

import posixpath
import shlex

from ......module_utils._provisioner.readers import health_timer
from ......module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PATH
from ....._common.findings import Finding, curable
from ....._common.release import numbers
from ....model.plan import Outcome, TimerStep
from ...host import Host


def _lack(host: Host) -> tuple[str, str] | None:
    timer, command = host.facts["health_timer"], host.facts["command"]
    if not host.settings.host_command or not command or numbers(command["python"]) < OLDEST_PYTHON:
        return (
            "gpulab-profiling is not installed",
            "Leave profiling_host_command on, with Python 3.8 or newer.",
        )
    if not timer or not timer["has_systemd"] or not (timer["booted"] or host.in_chroot):
        folder = host.settings.metrics_dir
        file = posixpath.join(folder, health_timer.METRICS_FILE)
        check = shlex.join([PATH, "monitor", "--user", host.facts["prover"]["name"], file])
        return "systemd is not running", f"Create {folder}, and have cron run `{check} >/dev/null` as root."
    return None


def step(host: Host) -> TimerStep | None:
    """None if no timer is wanted, or none can run here."""
    if not host.settings.monitoring or _lack(host):
        return None
    return {
        "user": host.facts["prover"]["name"],
        "folder": host.settings.metrics_dir,
        "live": not host.in_chroot,
    }


def decide(host: Host) -> Outcome:
    wanted, found, lack = step(host), host.facts["health_timer"], _lack(host)
    if host.settings.monitoring and lack:
        return Outcome(
            [Finding("monitoring_impossible", f"Nothing checks this host, as {lack[0]}.", lack[1])], {}
        )
    if not wanted or not found:
        return Outcome([], {})
    is_written = found["units"] == health_timer.units(wanted["user"], wanted["folder"])
    if is_written and found["enabled"] and (found["running"] or host.in_chroot):
        return Outcome([], {})
    evidence = (
        f"{health_timer.NAME}.timer is {'stopped or disabled' if is_written else 'absent or outdated'}."
    )
    change = f"check every hour as {wanted['user']}, and write the metrics to {wanted['folder']}"
    return Outcome([curable("monitoring_off", evidence, change)], {"timers": [wanted]})
