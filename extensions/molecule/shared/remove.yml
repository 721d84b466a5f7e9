---
- name: Undo what set-up did
  ansible.builtin.import_playbook: ../../../playbooks/remove.yml

- name: Check that every host is as it was
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare the hosts with their first snapshots
      ansible.builtin.command:
        argv: [pytest, extensions/molecule/shared/after_removal.py]
        chdir: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
      changed_when: false
