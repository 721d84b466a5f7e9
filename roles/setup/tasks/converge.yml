---
- name: Show the tags to --list-tags
  ansible.builtin.meta: noop
  tags:
    - profiling
    - profiling_debug_access
    - profiling_gpu_counters
    - profiling_kernel
    - profiling_loaders
    - profiling_tools

- name: Set up and prove
  become: true
  # A host that fails or drops out must still reach the report.
  ignore_unreachable: true
  tags: [always]
  block:
    # One task, as each costs a process for every host, and most hosts need no more.
    - name: Observe the host, decide, and prove it if nothing is to change
      gpulab.profiling.step:
        name: assess

    - name: Go on to the report's play if that is all # unlike a skipped task, meta costs no process
      ansible.builtin.meta: end_host
      when: setup_has_own_play | default(false) and not ansible_facts.gpulab_profiling_run.has_work | default(true)

    - name: Apply the plan, then prove it
      ansible.builtin.include_role:
        name: gpulab.profiling.common
        tasks_from: apply
      when: ansible_facts.gpulab_profiling_run.has_work | default(true)
  rescue:
    - name: Keep the failure for the report
      gpulab.profiling.step:
        name: record_failure
