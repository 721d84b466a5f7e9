---
- name: Profile a command
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  # Hosts go in step, as they share one summary.
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}"
  tasks:
    - name: Run it and fetch the report
      gpulab.profiling.step:
        name: capture
      become: true

    - name: Run it without root
      gpulab.profiling.step:
        name: capture
      vars:
        ansible_become: false
      when: ansible_facts.gpulab_profiling_run.root_refused

    - name: Show the findings
      gpulab.profiling.step:
        name: show_summary

    - name: Fail hosts that gave no report
      gpulab.profiling.step:
        name: fail_by_verdict
