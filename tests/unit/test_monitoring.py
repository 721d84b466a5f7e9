"""When set-up writes the timer that checks a host, and when it says that nothing reads the metrics."""

import os

import pytest

from plugins.module_utils._provisioner.readers import health_timer, node_exporter
from plugins.plugin_utils._provisioner.rules.roles.tools import (
    monitoring,
)

from . import hosts
from .support import ids

UNITS = health_timer.units("ann", "/var/lib/prometheus/node-exporter")
RUNNING = {
    "has_systemd": True,
    "booted": True,
    "units": UNITS,
    "enabled": True,
    "running": True,
    "exporters": [],
}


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


def exporter(*folders, has_metrics=False):
    return {"pid": 7, "folders": list(folders), "has_metrics": has_metrics}


@pytest.mark.parametrize(
    ("exporters", "settings", "remedy"),
    [
        ([exporter("/srv/a")], {}, "Set profiling_metrics_dir to /srv/a."),
        ([exporter("/srv/*")], {}, "to a folder that matches /srv/*."),
        ([exporter()], {}, "--collector.textfile.directory=/var/lib/prometheus/node-exporter`"),
        ([exporter("/srv/a")], {"metrics_dir": "/srv/a/"}, None),
        ([exporter("/srv/*")], {"metrics_dir": "/srv/a"}, None),
        ([exporter("/srv/*")], {"metrics_dir": "/srv/a/b"}, "matches /srv/*."),
        ([exporter(), exporter("/srv/a", "/srv/b")], {"metrics_dir": "/srv/b"}, None),
        ([exporter("/srv/link", has_metrics=True)], {}, None),
        ([exporter("/srv/a")], {"monitoring": False}, None),
        ([exporter("/srv/a")], {"chroot": True}, None),
    ],
)
def test_an_exporter_that_reads_elsewhere_is_named(exporters, settings, remedy):
    facts = {"health_timer": RUNNING | {"exporters": exporters}, "command": {"python": "3.11"}}
    findings, _plan = monitoring.decide(hosts.make("debian12", facts, **{"monitoring": True, **settings}))
    remedies = [found.remedy for found in findings if found.id == "metrics_not_read"]
    assert [remedy in text for text in remedies] == ([True] if remedy else [])


HOST_MOUNTS = "1 0 8:1 / / rw\n2 1 8:2 / /var rw\n3 1 8:2 /lib /mnt rw\n"
CONTAINER_MOUNTS = "4 0 0:9 / / rw\n5 4 8:1 / /host ro\n6 5 8:2 / /host/var ro\n7 4 8:2 /lib/a /text ro\n"


@pytest.mark.parametrize(
    ("mounts", "folder", "expected"),
    [
        (HOST_MOUNTS, "/mnt/a/", "/mnt/a"),
        (CONTAINER_MOUNTS, "/host/var/lib/a", "/var/lib/a"),
        (CONTAINER_MOUNTS, "/host/various", "/various"),
        (CONTAINER_MOUNTS, "/text", "/var/lib/a"),
        ("", "/srv/a", "/srv/a"),
    ],
)
def test_an_exporters_folder_gets_the_hosts_name(mounts, folder, expected):
    assert node_exporter.on_host(folder, mounts, HOST_MOUNTS) == expected


def test_a_program_that_a_user_can_change_is_not_asked_for_its_folder(script, tmp_path):
    program = script(f"touch {tmp_path}/ran; echo {node_exporter.OPTION}=/theirs", "node_exporter")
    os.chmod(program, 0o777)
    assert (node_exporter._named_folders([program]), (tmp_path / "ran").exists()) == (None, False)
