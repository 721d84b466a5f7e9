"""Whether the host's node_exporter reads our metrics, asked of Debian's real one."""

import pytest

from tests.bed import prometheus
from tests.checks import findings

from .support import call, examine

pytestmark = pytest.mark.slow

PROGRAM = "/usr/bin/prometheus-node-exporter"
OPTION = "--collector.textfile.directory"
IN_A_CONTAINER = "unshare --map-root-user --mount sh -c 'mount --bind /srv /mnt && exec $0 $*'"


def start(host, port, options="", *, user="daemon", wrapper=""):
    """Start an exporter, and return its process's number once it listens."""
    line = f"{wrapper} {PROGRAM} --web.listen-address=127.0.0.1:{port} {options}"
    log = f"/tmp/{port}.log"
    pid = host.run(f"setpriv --reuid={user} {line} </dev/null >{log} 2>&1 & echo $!").stdout
    host.run(f"for _ in $(seq 150); do grep -q Listening {log} && exit; sleep 0.2; done; cat {log}; false")
    return int(pid)


@pytest.fixture
def host(bed):
    started = bed.start("debian13", network="none")
    started.put(PROGRAM, prometheus.program("prometheus-node-exporter"), 0o755)
    return started


def test_each_exporter_tells_its_folder(host):
    host.put("/srv/text/gpulab_profiling.prom", "")
    expected = {
        start(host, 9101): (["/var/lib/prometheus/node-exporter"], False),
        start(host, 9102, f"{OPTION} /var/lib/node_exporter/"): (["/var/lib/node_exporter"], False),
        start(host, 9103, f"{OPTION}=/mnt/text", wrapper=IN_A_CONTAINER): (["/srv/text"], True),
        start(host, 9104, f"{OPTION}="): ([], False),
        start(host, 9105, "--no-collector.textfile"): ([], False),
        start(host, 9106, f"--collector.disable-defaults {OPTION}=/srv/text"): ([], False),
    }
    start(host, 9107, f"{OPTION}=/home/bob", user="bob")

    found = call(host, "host_facts")["ansible_facts"]["gpulab_profiling"]["health_timer"]["exporters"]

    assert {one["pid"]: (one["folders"], one["has_metrics"]) for one in found} == expected


def test_the_doctor_names_the_folder_to_set(host):
    start(host, 9100, f"{OPTION}=/var/lib/node_exporter")

    advice = findings(examine(host, monitoring=True))["metrics_not_read"]
    assert "Set profiling_metrics_dir to /var/lib/node_exporter." in advice
    followed = examine(host, monitoring=True, metrics_dir="/var/lib/node_exporter")
    assert "metrics_not_read" not in findings(followed)
