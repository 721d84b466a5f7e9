---
- name: Observe the host and decide
  gpulab.profiling.assess:
    concerns: [nsight_systems, loaders]

- name: Install loaders and libraries
  ansible.builtin.include_role:
    name: gpulab.profiling.loaders
    tasks_from: apply
  when: "'loaders' in ansible_facts.gpulab_profiling_run.plan"

- name: Apply the plan
  ansible.builtin.include_role:
    name: gpulab.profiling.tools
    tasks_from: apply
  when: "'tools' in ansible_facts.gpulab_profiling_run.plan"

- name: Check the result
  gpulab.profiling.prove:

- name: Show the summary # noqa: run-once[task]
  gpulab.profiling.report:
    write: false
  run_once: true

- name: Fail hosts by their verdict
  gpulab.profiling.verdict:
