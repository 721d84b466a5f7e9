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
  ansible.builtin.reboot:
    msg: Rebooting to apply the GPU counters' option
    reboot_timeout: 1200 # a server with many GPUs and much memory can take over ten minutes
  when: "'reboots' in gpu_counters_plan"
