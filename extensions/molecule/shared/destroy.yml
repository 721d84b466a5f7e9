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

    - name: Take the hosts out of molecule's inventory
      ansible.builtin.file:
        path: "{{ ephemeral }}/inventory/bed.json"
        state: absent
