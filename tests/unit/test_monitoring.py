"""When set-up writes the timer that checks a host."""

import pytest

from plugins.module_utils._provisioner.readers import health_timer
from plugins.plugin_utils._provisioner.rules.roles.tools import (
    monitoring,
)

from . import hosts
from .support import ids

UNITS = health_timer.units("ann", "/var/lib/prometheus/node-exporter")
RUNNING = {"has_systemd": True, "booted": True, "units": UNITS, "enabled": True, "running": True}


@pytest.mark.parametrize(
    ("timer", "settings", "outcome"),
    [
        ({}, {}, None),
        ({"running": False}, {"monitoring": False}, None),
        ({"running": False}, {}, "planned"),
        ({"enabled": False}, {}, "planned"),
        ({}, {"metrics_dir": "/var/lib/node_exporter/"}, "planned"),
        ({"booted": False, "running": False}, {"chroot": True}, None),
        ({"booted": False}, {}, "impossible"),
        ({}, {"host_command": False}, "impossible"),
    ],
)
def test_the_timer_is_planned_only_where_it_is_wanted_lacking_and_possible(timer, settings, outcome):
    facts = {"health_timer": RUNNING | timer, "command": {"python": "3.11"}}
    findings, plan = monitoring.decide(hosts.make("debian12", facts, **{"monitoring": True, **settings}))
    assert (ids(findings), bool(plan)) == (["monitoring_off"] if outcome else [], outcome == "planned")


def test_systemd_takes_a_name_and_a_folder_as_text():
    unit = health_timer.units("LAB\\ann", '/srv/100% "$HOME"')[health_timer.SERVICE]
    assert r'monitor "--user=LAB\\ann" "/srv/100%% \"$$HOME\"/gpulab_profiling.prom"' in unit
