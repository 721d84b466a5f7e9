---
groups:
  - name: gpulab-profiling
    rules:
      - alert: ProfilingBroken
        expr: gpulab_profiling_works == 0
        labels:
          severity: warning
        annotations:
          summary: Users cannot profile on {{ $labels.instance }}
          description: Run `journalctl -u gpulab-profiling-health` there for the cause, and then run set-up.

      # The second half is for a file of metrics that is gone, on a node that is still scraped.
      - alert: ProfilingCheckStopped
        expr: >-
          time() - gpulab_profiling_last_check_timestamp_seconds > 3 * 3600
          or
          (
            max_over_time(gpulab_profiling_last_check_timestamp_seconds[1d])
            unless gpulab_profiling_last_check_timestamp_seconds
          ) and on (instance, job) up == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The check of the profiling tools has stopped on {{ $labels.instance }}
          description: See `systemctl status gpulab-profiling-health.timer` there.

      # For metrics that never arrive. For a day after they were last seen, the alert above speaks instead.
      # If only some nodes have profiling_monitoring, select those: node_exporter_build_info{job="gpu"}.
      - alert: ProfilingMetricsAbsent
        expr: >-
          group by (instance, job) (node_exporter_build_info)
          unless on (instance, job) max_over_time(gpulab_profiling_last_check_timestamp_seconds[1d])
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: No metrics of the profiling tools come from {{ $labels.instance }}
          description: Run set-up with profiling_monitoring. It says if node_exporter reads another folder.

      - alert: ProfilingReleasesDiffer
        expr: count by (job, tool) (count by (job, tool, release) (gpulab_profiling_tool_info)) > 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: The hosts of {{ $labels.job }} have {{ $value }} releases of {{ $labels.tool }}
          description: A GUI opens only reports of its own release or an older one. Pin one release.
