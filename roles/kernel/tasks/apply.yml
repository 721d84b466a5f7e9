---
- name: Set the kernel's settings
  gpulab.profiling.kernel_setting:
    name: "{{ item.name }}"
    value: "{{ item.value }}"
    live: "{{ item.live }}"
    boot_file: "{{ item.boot_file or omit }}"
  loop: "{{ kernel_plan.settings | default([]) }}"
  loop_control:
    label: "{{ item.name }}"
