---
- name: Add the users to their groups
  gpulab.profiling.group_members:
    name: "{{ item.name }}"
    members: "{{ item.members }}"
  loop: "{{ debug_access_plan.groups }}"
  loop_control:
    label: "{{ item.name }}"

- name: Open the Tegra GPU's debug nodes
  gpulab.profiling.tegra_debug_nodes:
    group: "{{ debug_access_plan.debug_nodes.group }}"
    live: "{{ debug_access_plan.debug_nodes.live }}"
  when: debug_access_plan.debug_nodes is not none
