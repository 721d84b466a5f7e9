---
- name: Keep users on their release while the new one is installed
  gpulab.profiling.tool_link:
    path: "{{ item.path }}"
    target: "{{ item.target }}"
    alternative: "{{ item.alternative }}"
  loop: "{{ tools_plan.holds | default([]) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Install the chosen releases
  gpulab.profiling.step:
    name: install
    specs: "{{ item.specs }}"
    source: "{{ item.source or omit }}"
  loop: "{{ tools_plan.installs | default([]) }}"
  loop_control:
    label: "{{ item.specs | join(' ') }}"

- name: Plan the rest from the files that they brought
  gpulab.profiling.step:
    name: plan_from_installed_files
  when: not ansible_check_mode

- name: Install libraries that the packages did not ask for
  ansible.builtin.include_role:
    name: gpulab.profiling.loaders
    tasks_from: apply
  when:
    - not ansible_check_mode
    - "'loaders' in ansible_facts.gpulab_profiling_run.plan"
