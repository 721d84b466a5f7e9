"""Unattended checks, with the real nsys, systemd, node_exporter, Prometheus and promtool."""

import json
import re
import subprocess

import pytest

from tests.bed import prometheus, use_debian_excerpt
from tests.bed.mirror import CURRENT
from tests.bed.shell import REPOSITORY, run, wait_until
from tests.checks import differences, findings

from .damages import INJECTION
from .support import remove, set_up

pytestmark = pytest.mark.slow

RULES = REPOSITORY / "examples/prometheus"
FOLDER = "/var/lib/prometheus/node-exporter"
BREAK = f"truncate --size 100000 {INJECTION}"
CONFIGURATION = """
global: {scrape_interval: 15s, scrape_timeout: 15s, evaluation_interval: 15s}
rule_files: [/opt/alerts.yml]
scrape_configs: [{job_name: lab, static_configs: [{targets: ["127.0.0.1:9100"]}]}]
"""
SERVERS = f"""
systemd-run /opt/prometheus-node-exporter --web.listen-address=127.0.0.1:9100 \\
    --collector.disable-defaults --collector.textfile --collector.textfile.directory={FOLDER}
systemd-run /opt/prometheus --web.listen-address=127.0.0.1:9090 --config.file=/opt/prometheus.yml \\
    --storage.tsdb.path=/run/prometheus
"""
ASK = "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'"


def test_the_alert_rules_pass_their_tests():
    assert "SUCCESS" in run(prometheus.program("promtool"), "test", "rules", RULES / "alerts_test.yml")


def test_the_metrics_and_the_quick_check_follow_the_host(ubuntu):
    advice = findings(set_up(ubuntu, monitoring=True, metrics_dir="/srv"))["monitoring_off"]
    [for_cron] = re.findall("systemd is not running.* `(.+)`", advice)
    ubuntu.run("echo export TMPDIR=/absent >>.profile; echo export TMPDIR=/absent >>.bashrc", "ann")

    def check():
        assert ubuntu.run(f"env -i {for_cron}").stdout == ""
        metrics = ubuntu.run("cat /srv/gpulab_profiling.prom", "bob").stdout
        subprocess.run(
            [prometheus.program("promtool"), "check", "metrics"], input=metrics, text=True, check=True
        )
        return metrics, ubuntu.run("env -i /usr/local/bin/gpulab-profiling doctor --quick", check=False)

    def without_time(metrics):
        return [line for line in metrics.splitlines() if "timestamp" not in line]

    metrics, quick = check()
    assert ("\ngpulab_profiling_works 1\n" in metrics, quick.returncode) == (True, 0)
    assert "profiling_prove" not in quick.stdout
    assert f'gpulab_profiling_tool_info{{tool="nsys",release="{CURRENT}"}} 1' in metrics
    typed = ubuntu.run("gpulab-profiling doctor --format prometheus", "bob").stdout
    assert without_time(typed) == without_time(metrics)

    ubuntu.run("chmod 700 /opt/nvidia")
    metrics, quick = check()
    assert ('id="tool_broken"' in metrics, "chmod o+rx /opt/nvidia`" in quick.stdout) == (True, True)

    ubuntu.run(f"chmod 755 /opt/nvidia; {BREAK}")
    metrics, quick = check()
    assert ("\ngpulab_profiling_works 0\n" in metrics, 'id="tool_damaged"' in metrics) == (True, True)
    assert (quick.returncode, ": fails" in quick.stdout, "[tool_damaged]" in quick.stdout) == (1, True, True)


@pytest.mark.exhaustive
def test_breaking_nsys_fires_the_alert_with_no_controller_and_set_up_clears_it(bed):
    vm = bed.start("vm")
    use_debian_excerpt(bed.mirror, vm)
    bare = vm.snapshot()
    vm.variables |= {"profiling_users": "ann", "profiling_monitoring": True, "profiling_prove": "never"}
    set_up(vm)
    for name in ("prometheus", "prometheus-node-exporter"):
        vm.put(f"/opt/{name}", prometheus.program(name), 0o755)
    vm.put("/opt/alerts.yml", RULES / "alerts.yml")
    vm.put("/opt/prometheus.yml", CONFIGURATION)
    vm.run(SERVERS)

    def values(query):
        asked = vm.run(f"sleep 10; {ASK} 'http://127.0.0.1:9090/api/v1/query?query={query}'", check=False)
        return (
            [one["value"][1] for one in json.loads(asked.stdout)["data"]["result"]] if asked.stdout else None
        )

    alert = "ALERTS%7Balertname=%22ProfilingBroken%22,alertstate=%22firing%22%7D"
    wait_until(lambda: values("gpulab_profiling_works"), "the first check", 900)
    assert (values("gpulab_profiling_works"), values(alert)) == (["1"], [])

    # The timer itself starts the next check, though sooner than in an hour.
    sooner = "/run/systemd/system/gpulab-profiling-health.timer.d/sooner.conf"
    vm.put(sooner, "[Timer]\nOnActiveSec=\nOnActiveSec=1\nRandomizedDelaySec=0\nAccuracySec=1\n")
    vm.run(f"{BREAK}; systemctl daemon-reload; systemctl restart gpulab-profiling-health.timer")
    wait_until(lambda: values(alert), "the alert", 900)
    vm.run(f"rm {sooner}; systemctl daemon-reload")

    set_up(vm)
    wait_until(lambda: values(alert) == [], "the alert's end", 900)

    vm.run("rm /opt/prometheus* /opt/alerts.yml")
    assert remove(vm).startswith("Removal: 1 clean")
    assert differences(bare, vm.snapshot()) == []
    left = vm.run(f"systemctl list-units --all --no-legend 'gpulab*'; ls -d {FOLDER}", check=False)
    assert left.stdout == ""
