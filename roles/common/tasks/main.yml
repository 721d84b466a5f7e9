---
# The body of every role that is used alone.
- name: Observe the host, decide, and prove it if nothing is to change
  gpulab.profiling.step:
    name: assess
    roles: "{{ common_roles }}"

- name: Apply the plan, then prove it
  ansible.builtin.include_tasks: apply.yml
  when: ansible_facts.gpulab_profiling_run.has_work

- name: Show the summary
  gpulab.profiling.step:
    name: show_summary

- name: Fail hosts by their verdict
  gpulab.profiling.step:
    name: fail_by_verdict
