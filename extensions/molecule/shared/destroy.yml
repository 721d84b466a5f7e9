---
- name: Destroy the scenario's hosts
  hosts: localhost
  gather_facts: false
  vars:
    ephemeral: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Stop the hosts and the mirror
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.bed, down, --dir, "{{ ephemeral }}/bed"]
        chdir: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
      changed_when: true

    - name: Forget the hosts and the scenario's ansible-core
      ansible.builtin.file:
        path: "{{ ephemeral }}/{{ item }}"
        state: absent
      loop: [inventory/bed.json, core]
