---
- name: Set up profiling
  ansible.builtin.import_playbook: ../../../setup-profiling.yml
