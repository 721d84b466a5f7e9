---
- name: Set the driver's option
  gpulab.profiling.counter_option:
    admin_only: "{{ item.admin_only }}"
  loop: "{{ gpu_counters_plan.options | default([]) }}"

- name: Grant the counters, or take them back
  gpulab.profiling.counter_grant:
    group: "{{ item.group or omit }}"
    live: "{{ item.live }}"
  loop: "{{ gpu_counters_plan.grants | default([]) }}"

- name: Check again whether the host may reboot
  gpulab.profiling.step:
    name: reconsider_reboot
  when:
    - not ansible_check_mode
    - "'reboots' in gpu_counters_plan"

- name: Reboot
  gpulab.profiling.step:
    name: reboot
  when: "'reboots' in gpu_counters_plan"
