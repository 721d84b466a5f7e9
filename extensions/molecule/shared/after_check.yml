---
- name: Record what check mode left
  hosts: localhost
  gather_facts: false
  vars:
    ephemeral: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Take the hosts' snapshots
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.bed, snapshot, --dir, "{{ ephemeral }}/bed", checked]
        chdir: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
      changed_when: true
