---
- name: Observe, apply and prove
  ansible.builtin.include_role:
    name: gpulab.profiling.common
  vars:
    common_roles: [debug_access]
