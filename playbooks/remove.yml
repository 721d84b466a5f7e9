---
- name: Undo what set-up did
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  # Hosts go in step, as they share one summary.
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}"
  become: true
  tasks:
    - name: Undo what the ledger lists
      gpulab.profiling.step:
        name: remove_all

    - name: Show the summary
      gpulab.profiling.step:
        name: show_summary

    - name: Fail hosts where something could not be undone
      gpulab.profiling.step:
        name: fail_by_verdict
