"""The manual's health check, under the real Slurm and with the real nsys."""

import re

import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.shell import REPOSITORY, wait_until

pytestmark = pytest.mark.slow

# One at a time: on a busy machine, checks that are 2 s apart pile up.
COUNTED = "#!/bin/sh\nflock -n /srv -c '/srv/check; echo >>/run/checks'\n"


@pytest.fixture
def node(bed):
    mount = f"--volume={real_tools.nsys_with_stats(CURRENT)}:/opt/apps/nsys:ro"
    host = bed.start("cluster", podman_options=[mount])
    host.run("ln -s apps /opt/linked && ln -s /opt/linked/nsys/target-linux-x64/nsys /usr/local/bin")
    host.put("/usr/local/bin/gpulab-profiling", command_file.content(), 0o755)
    [script] = re.findall(r"(?s)```sh\n(#!/bin/sh\n.*?)```", (REPOSITORY / "docs/site.md").read_text())
    host.put("/srv/check", script, 0o755)
    host.put("/srv/counted", COUNTED, 0o755)
    wait_until(lambda: host.run("srun true", "ann", check=False).returncode == 0, "Slurm", 90)
    host.run("sed -i '/^NodeName/s/$/ Features=big,nsys,nsys-old/' /etc/slurm/slurm.conf")
    settings = "HealthCheckProgram=/srv/counted\nHealthCheckInterval=2"
    host.run(f"echo '{settings}' >>/etc/slurm/slurm.conf && scontrol reconfigure")
    return host


def after_a_check(node):
    """The node's state, and its available and its active features."""
    node.run("flock /srv truncate --size=0 /run/checks")
    wait_until(lambda: node.run("cat /run/checks").stdout, "a check", 90)
    state, *lists = node.run("sinfo --noheader --format '%t|%f|%b'").stdout.strip().split("|")
    return state, *(set(features.split(",")) - {"", "(null)"} for features in lists)


def runs(node, options=""):
    return node.run(f"srun --immediate=20 {options} true", "ann", check=False).returncode == 0


def test_a_broken_profiler_takes_only_its_feature_away_until_it_works_again(node):
    others = {"big", "nsys-old"}
    healthy = ("idle", others | {"nsys"}, others | {"nsys"})
    assert after_a_check(node) == healthy

    node.run("mv /opt/linked /opt/renamed")
    assert after_a_check(node) == ("idle", others, others)
    assert [runs(node, options) for options in ("", "-C big", "-C nsys")] == [True, True, False]

    node.run("mv /opt/renamed /opt/linked")
    assert after_a_check(node) == healthy
    assert runs(node, "-C nsys")

    node.run("flock /srv scontrol update nodename=localhost availablefeatures=nsys activefeatures=nsys")
    node.run("mv /opt/linked /opt/renamed")
    assert after_a_check(node) == ("idle", set(), set())
    node.run("mv /opt/renamed /opt/linked")
    assert after_a_check(node) == ("idle", {"nsys"}, {"nsys"})
