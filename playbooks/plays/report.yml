---
- name: Report
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  tasks:
    - name: Write the report # noqa: run-once[task]
      gpulab.profiling.report:
      run_once: true

    - name: Fail hosts by their verdict
      gpulab.profiling.verdict:
