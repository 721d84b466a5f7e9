---
- name: Report
  hosts: "{{ query('gpulab.profiling.targets', 'assessed_first') }}"
  gather_facts: false
  # Hosts go in step, as they share one summary.
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}"
  tags: [always]
  tasks:
    - name: Write the report # noqa: run-once[task]
      gpulab.profiling.step:
        name: write_report
      run_once: true

    - name: Pass hosts by their verdict
      ansible.builtin.meta: end_host
      when: not ansible_facts.gpulab_profiling_run.fails | default(true)

    - name: Fail hosts by their verdict
      gpulab.profiling.step:
        name: fail_by_verdict
