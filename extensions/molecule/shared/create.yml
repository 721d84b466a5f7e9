---
- name: Create the scenario's hosts
  hosts: localhost
  gather_facts: false
  vars:
    ephemeral: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    kinds: "{{ lookup('env', 'BED_HOSTS').split() }}"
    core: "{{ lookup('env', 'BED_ANSIBLE_CORE') }}"
    own_tests: "{{ lookup('env', 'MOLECULE_VERIFIER_TEST_DIRECTORY') }}/test_*.py"
  tasks:
    - name: Refuse a scenario that would pass by doing nothing
      ansible.builtin.assert:
        that:
          - kinds | length > 0
          - query('fileglob', own_tests, playbook_dir ~ '/test_*.py') | length > 0
        fail_msg: A scenario needs hosts in BED_HOSTS and at least one test file.
        quiet: true

    - name: Start the hosts and the mirror
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'tests.bed', 'up', '--dir', ephemeral ~ '/bed'] + kinds }}"
        chdir: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
      changed_when: true

    - name: Add the hosts to molecule's inventory
      ansible.builtin.copy:
        src: "{{ ephemeral }}/bed/inventory.json"
        dest: "{{ ephemeral }}/inventory/bed.json"
        mode: "0644"

    - name: Run the later steps under another ansible-core
      when: core | length > 0
      block:
        - name: Build its environment
          ansible.builtin.command:
            argv: ["{{ ansible_playbook_python }}", -m, tests.bed, core, "{{ core }}"]
            chdir: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
          register: core_environment
          changed_when: false

        - name: Put it first on PATH
          ansible.builtin.file:
            src: "{{ core_environment.stdout }}"
            dest: "{{ ephemeral }}/core"
            state: link
