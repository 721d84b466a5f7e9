"""Hosts' entries in the report, built as a run builds them."""

import json
from pathlib import Path

from plugins.plugin_utils._common.findings import Finding
from plugins.plugin_utils._provisioner.engine.state import State
from plugins.plugin_utils._provisioner.model.choice import Choice
from plugins.plugin_utils._provisioner.model.plan import ALL_ROLES
from plugins.plugin_utils._provisioner.report import record

from . import hosts

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())
PASSED = {
    "name": "nsys",
    "tool": "nsys",
    "status": "passed",
    "reused": False,
    "release": "2025.3.1",
    "result": "400 samples",
    **hosts.measured(),
}


def finding(finding_id, evidence="Seen.", remedy="Do this.", tool=None):
    return Finding(finding_id, evidence, remedy, tool=tool)


def entry(*found, patch=None, check_mode=False, release="2025.3.1", time="2026-12-02T00:00:00Z", **fields):
    choices = {"nsys": Choice(release, "it fits", path=hosts.COMMAND)}
    fail_on = list(hosts.make().settings.fail_on)
    state = State(
        fields.pop("playbook", "setup"),
        list(ALL_ROLES),
        "",
        fail_on,
        **{"observed": True, "choices": choices, "proofs": [PASSED | {"release": release}], **fields},
    )
    state.add(found)
    return record.host_record(state, hosts.make("debian12", patch or {}).facts, time, check_mode)
