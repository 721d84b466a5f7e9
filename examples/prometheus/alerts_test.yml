---
# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 5m
tests:
  - name: A node breaks and is repaired
    interval: 5m
    input_series:
      - {series: 'gpulab_profiling_works{instance="a"}', values: 1 0 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: ProfilingBroken}
      - eval_time: 5m
        alertname: ProfilingBroken
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: Users cannot profile on a
              description: Run `journalctl -u gpulab-profiling-health` there for the cause, and then run set-up.
      - {eval_time: 10m, alertname: ProfilingBroken}

  - name: One check is stuck, one has lost its file, one goes on, and one node is down
    interval: 5m
    input_series:
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{instance="stuck"}', values: 0x60}
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{instance="gone"}', values: 0+300x30 stale}
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{instance="well"}', values: 0+300x60}
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{instance="down"}', values: 0 stale}
      - {series: 'up{instance="gone"}', values: 1x60}
      - {series: 'up{instance="down"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 2h, alertname: ProfilingCheckStopped}
      - eval_time: 4h
        alertname: ProfilingCheckStopped
        exp_alerts:
          - exp_labels: {instance: stuck, severity: warning}
            exp_annotations:
              summary: The check of the profiling tools has stopped on stuck
              description: See `systemctl status gpulab-profiling-health.timer` there.
          - exp_labels: {instance: gone, severity: warning}
            exp_annotations:
              summary: The check of the profiling tools has stopped on gone
              description: See `systemctl status gpulab-profiling-health.timer` there.

  - name: One node never sends metrics, one loses them, one begins after an hour, and one goes down
    interval: 5m
    input_series:
      - {series: 'node_exporter_build_info{job="lab",instance="never",version="1.5.0"}', values: 1x340}
      - {series: 'node_exporter_build_info{job="lab",instance="gone",version="1.5.0"}', values: 1x340}
      - {series: 'node_exporter_build_info{job="lab",instance="new",version="1.5.0"}', values: 1x340}
      - {series: 'node_exporter_build_info{job="lab",instance="down",version="1.5.0"}', values: 1 stale}
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{job="lab",instance="gone"}', values: 0 stale}
      - {series: 'gpulab_profiling_last_check_timestamp_seconds{job="lab",instance="new"}', values: _x12 0+300x328}
    alert_rule_test:
      - {eval_time: 55m, alertname: ProfilingMetricsAbsent}
      - eval_time: 3h
        alertname: ProfilingMetricsAbsent
        exp_alerts:
          - &never
            exp_labels: {job: lab, instance: never, severity: warning}
            exp_annotations:
              summary: No metrics of the profiling tools come from never
              description: Run set-up with profiling_monitoring. It says if node_exporter reads another folder.
      - eval_time: 27h
        alertname: ProfilingMetricsAbsent
        exp_alerts:
          - *never
          - exp_labels: {job: lab, instance: gone, severity: warning}
            exp_annotations:
              summary: No metrics of the profiling tools come from gone
              description: Run set-up with profiling_monitoring. It says if node_exporter reads another folder.

  - name: Releases of nsys differ for more than a day, and those of ncu agree
    interval: 5m
    input_series:
      - {series: 'gpulab_profiling_tool_info{job="lab",instance="a",tool="nsys",release="2025.1.1"}', values: 1x320}
      - {series: 'gpulab_profiling_tool_info{job="lab",instance="b",tool="nsys",release="2026.1.0"}', values: 1x320}
      - {series: 'gpulab_profiling_tool_info{job="lab",instance="a",tool="ncu",release="2026.1.0"}', values: 1x320}
      - {series: 'gpulab_profiling_tool_info{job="lab",instance="b",tool="ncu",release="2026.1.0"}', values: 1x320}
    alert_rule_test:
      - {eval_time: 23h, alertname: ProfilingReleasesDiffer}
      - eval_time: 25h
        alertname: ProfilingReleasesDiffer
        exp_alerts:
          - exp_labels: {job: lab, tool: nsys, severity: info}
            exp_annotations:
              summary: The hosts of lab have 2 releases of nsys
              description: A GUI opens only reports of its own release or an older one. Pin one release.
