---
- name: Set up profiling
  ansible.builtin.import_playbook: playbooks/setup.yml
