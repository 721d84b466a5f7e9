"""Decide whether to install or update the command gpulab-profiling on a host, and its file of settings."""

from __future__ import annotations

import hashlib

from ......module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PATH, SETTINGS
from ....._common.findings import Finding, curable
from ....._common.release import numbers
from ....model.catalog import TOOLS
from ....model.plan import Outcome
from ....settings import schema
from ....settings.spelling import PREFIX
from ...host import Host

# Every user can read these. Each is a number or one of a few fixed words, and so no secret.
SHARED_SETTINGS = tuple(PREFIX + name for name in (
    "tools", "perf_event_paranoid", "debug_attach", "gpu_counters", "gpu", "proof_timeout",
    "proof_on_busy_gpu", "proof_on_display_gpu", "access",
))  # fmt: skip


def settings_for_host(settings: schema.Settings) -> dict[str, object]:
    """Return the settings for that file: those that differ from their defaults, in one spelling."""
    values = {name: getattr(settings, name[len(PREFIX) :]) for name in SHARED_SETTINGS}
    values[f"{PREFIX}tools"] = tuple(name for name in TOOLS if name in settings.tools)
    changed = {name: value for name, value in values.items() if value != schema.CLEAN_DEFAULTS[name]}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in changed.items()}


def decide(host: Host, sha256: str) -> Outcome:
    """Compare the host's copy with this release's command, whose checksum is ``sha256``."""
    found = host.facts["command"]
    if not found or not host.settings.host_command:
        return Outcome([], {})
    if numbers(found["python"]) < OLDEST_PYTHON:
        oldest = ".".join(map(str, OLDEST_PYTHON))
        evidence = f"The command gpulab-profiling needs Python {oldest}, so it is not installed here."
        remedy = f"Install Python {oldest} or newer beside the host's own, and run set-up again."
        return Outcome([Finding("command_impossible", evidence, remedy)], {})
    settings = SETTINGS.render(settings_for_host(host.settings))
    if found["sha256"] != sha256:
        evidence, change = f"{PATH} is {'outdated' if found['sha256'] else 'absent'}.", f"install {PATH}"
    elif found["settings_sha256"] != hashlib.sha256(settings).hexdigest():
        evidence, change = f"{SETTINGS.path} does not hold these settings.", f"write {SETTINGS.path}"
    else:
        return Outcome([], {})
    return Outcome([curable("command_missing", evidence, change)], {"commands": [PATH]})
