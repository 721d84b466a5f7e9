---
- name: The least that a first run through Ansible can cost
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Install as by hand # noqa: command-instead-of-shell
      ansible.builtin.shell: "{{ install }}"
      changed_when: true

    - name: Capture as the user # noqa: command-instead-of-shell
      ansible.builtin.shell:
        cmd: limit=15{{ capture }}
        chdir: ~ann
      become: true
      become_user: ann
      register: captured
      until: captured is succeeded
      delay: 0
      changed_when: true
