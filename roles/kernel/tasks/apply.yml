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

- name: Install Slurm's prolog and epilog
  gpulab.profiling.job_scripts:
    programs: "{{ item.programs }}"
    level: "{{ item.level }}"
    attach: "{{ item.attach }}"
  loop: "{{ kernel_plan.job_scripts | default([]) }}"
