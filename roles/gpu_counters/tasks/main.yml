---
- name: Observe the host and decide
  gpulab.profiling.assess:
    concerns: [gpu_counters]

- name: Put the users in the group that gets the counters
  ansible.builtin.include_role:
    name: gpulab.profiling.debug_access
    tasks_from: apply
  when: "'debug_access' in ansible_facts.gpulab_profiling_run.plan"

- name: Apply the plan
  ansible.builtin.include_tasks: apply.yml
  when: "'gpu_counters' in ansible_facts.gpulab_profiling_run.plan"

- name: Check the result
  gpulab.profiling.prove:

- name: Show the summary # noqa: run-once[task]
  gpulab.profiling.report:
    write: false
  run_once: true

- name: Fail hosts by their verdict
  gpulab.profiling.verdict:
