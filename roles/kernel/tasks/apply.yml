---
- name: Set perf_event_paranoid
  gpulab.profiling.kernel_setting:
    name: "{{ kernel_plan.name }}"
    value: "{{ kernel_plan.value }}"
    live: "{{ kernel_plan.live }}"
    boot_file: "{{ kernel_plan.boot_file or omit }}"
