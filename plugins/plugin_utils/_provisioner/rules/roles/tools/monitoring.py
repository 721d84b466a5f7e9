"""Decide whether to install the systemd timer that checks a host's profilers hourly and writes metrics, and
say when node_exporter would not read them.
"""

from __future__ import annotations

import posixpath
import shlex
from pathlib import PurePosixPath

from ......module_utils._provisioner.readers import health_timer
from ......module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PATH
from ......module_utils._provisioner.readers.node_exporter import OPTION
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


def _unread(host: Host) -> list[Finding]:
    """Say if node_exporter reads elsewhere. Where none runs, another collector may read the folder."""
    timer, ours = host.facts["health_timer"], host.settings.metrics_dir
    exporters = timer["exporters"] if timer and not host.in_chroot else []  # those are the builder's
    folders = [folder for exporter in exporters for folder in exporter["folders"]]
    is_read = any(map(PurePosixPath(ours).match, folders)) or any(one["has_metrics"] for one in exporters)
    if is_read or not exporters:
        return []
    evidence = (
        f"node_exporter (process {exporters[0]['pid']}) reads {', '.join(folders) or 'no folder'}, "
        f"so Prometheus does not get the metrics in {ours}."
    )
    remedy = f"Start node_exporter with `--collector.textfile {OPTION}={shlex.quote(ours)}`."
    if folders:
        which = f"a folder that matches {folders[0]}" if set(folders[0]) & set("*?[") else folders[0]
        remedy = f"Set profiling_metrics_dir to {which}."
    return [Finding("metrics_not_read", evidence, remedy)]


def decide(host: Host) -> Outcome:
    if not host.settings.monitoring:
        return Outcome([], {})
    findings, plan = _timer(host)
    return Outcome([*findings, *_unread(host)], plan)


def _timer(host: Host) -> Outcome:
    wanted, found = step(host), host.facts["health_timer"]
    if not wanted or not found:
        obstacle = _obstacle(host)
        return Outcome([obstacle] if obstacle else [], {})
    is_written = found["units"] == health_timer.units(wanted["user"], wanted["folder"])
    if is_written and found["enabled"] and (found["running"] or host.in_chroot):
        return Outcome([], {})
    state = "stopped or disabled" if is_written else "absent or outdated"
    change = f"check every hour as {wanted['user']}, and write the metrics to {wanted['folder']}"
    finding = curable("monitoring_off", f"{health_timer.NAME}.timer is {state}.", change)
    return Outcome([finding], {"timers": [wanted]})
