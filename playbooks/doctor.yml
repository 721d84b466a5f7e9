---
- name: Diagnose profiling
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  ignore_unreachable: true
  tasks:
    - name: Examine
      block:
        - name: Examine the host
          gpulab.profiling.step:
            name: examine
          become: true

        - name: Examine it without root
          gpulab.profiling.step:
            name: examine
          vars:
            ansible_become: false
          when: ansible_facts.gpulab_profiling_run.root_refused
      rescue:
        - name: Keep the failure for the report
          gpulab.profiling.step:
            name: record_failure

- name: Report
  ansible.builtin.import_playbook: plays/report.yml
