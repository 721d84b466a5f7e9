---
- name: Undo what set-up did
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Undo what the ledger lists
      gpulab.profiling.remove:

    - name: Show the summary # noqa: run-once[task]
      gpulab.profiling.report:
        write: false
      run_once: true

    - name: Fail hosts where something could not be undone
      gpulab.profiling.verdict:
