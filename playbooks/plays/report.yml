---
- name: Report
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  tasks:
    - name: Write the report # noqa: run-once[task]
      gpulab.profiling.report:
      run_once: true

    - name: Pass hosts by their verdict
      ansible.builtin.meta: end_host
      when: not ansible_facts.gpulab_profiling_run.fails | default(true)

    - name: Fail hosts by their verdict
      gpulab.profiling.verdict:
