"""The systemd timer that runs ``gpulab-profiling monitor`` every hour: its units' text, and its state."""

import os
import re
from typing import Dict

from ..._common import commands
from ..._common.files import read_text
from ..types.machine import HealthTimer
from . import node_exporter
from .host_command import PATH

NAME = "gpulab-profiling-health"
SERVICE, TIMER = f"/etc/systemd/system/{NAME}.service", f"/etc/systemd/system/{NAME}.timer"
ENABLED = f"/etc/systemd/system/timers.target.wants/{NAME}.timer"
METRICS_FILE = "gpulab_profiling.prom"
SYSTEMCTL_SECONDS = 90
SERVICE_TEXT = """\
# Written by gpulab.profiling.
[Unit]
Description=Check that users can profile, and write the result for Prometheus
After=remote-fs.target nss-user-lookup.target

[Service]
Type=oneshot
ExecStart={command}
TimeoutStartSec=1h
# Low, yet not so low that the test on a busy node runs out of time.
Nice=10
CPUWeight=20
IOSchedulingPriority=7
"""
TIMER_TEXT = """\
# Written by gpulab.profiling.
[Unit]
Description=Check every hour that users can profile

[Timer]
OnActiveSec=10min
OnUnitInactiveSec=1h
RandomizedDelaySec=5min

[Install]
WantedBy=timers.target
"""


def units(user: str, folder: str) -> Dict[str, str]:
    words = (f"--user={user}", os.path.join(folder, METRICS_FILE))
    escaped = (re.sub(r"[%$\\]", r"\g<0>\g<0>", word).replace('"', r"\"") for word in words)
    command = " ".join([PATH, "monitor", *(f'"{word}"' for word in escaped)])
    return {SERVICE: SERVICE_TEXT.format(command=command), TIMER: TIMER_TEXT}


def systemd_is_running() -> bool:
    return os.path.isdir("/run/systemd/system")


def systemctl(*words: str) -> None:
    commands.output_of(["systemctl", *words], SYSTEMCTL_SECONDS)


def is_running() -> bool:
    asking = ["systemctl", "is-active", "--quiet", f"{NAME}.timer"]
    return (
        systemd_is_running() and os.path.exists(TIMER) and commands.run(asking, SYSTEMCTL_SECONDS).status == 0
    )


def describe() -> HealthTimer:
    return {
        "has_systemd": bool(commands.find("systemctl")),
        "booted": systemd_is_running(),
        "units": {path: read_text(path) for path in (SERVICE, TIMER)},
        "enabled": os.path.exists(ENABLED),
        "running": is_running(),
        "exporters": node_exporter.describe(METRICS_FILE),
    }
