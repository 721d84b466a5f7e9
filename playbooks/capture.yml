---
- name: Profile a command
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  tasks:
    - name: Run it and fetch the report
      gpulab.profiling.capture:
      become: true

    - name: Run it without root
      gpulab.profiling.capture:
      vars:
        ansible_become: false
      when: ansible_facts.gpulab_profiling_run.root_refused

    - name: Show the findings # noqa: run-once[task]
      gpulab.profiling.report:
        write: false
      run_once: true

    - name: Fail hosts that gave no report
      gpulab.profiling.verdict:
