---
- name: Observe the host and decide
  gpulab.profiling.assess:
    concerns: [loaders]

- name: Apply the plan
  ansible.builtin.include_tasks: apply.yml
  when: "'loaders' in ansible_facts.gpulab_profiling_run.plan"

- name: Check the result
  gpulab.profiling.prove:

- name: Show the summary # noqa: run-once[task]
  gpulab.profiling.report:
    write: false
  run_once: true

- name: Fail hosts by their verdict
  gpulab.profiling.verdict:
