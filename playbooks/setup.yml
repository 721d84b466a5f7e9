---
- name: Set up profiling
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  become: true
  # A host that fails or drops out must still reach the report.
  ignore_unreachable: true
  tasks:
    - name: Set up and prove
      block:
        - name: Observe the host and decide
          gpulab.profiling.assess:

        - name: Apply the plan
          ansible.builtin.include_tasks: tasks/apply.yml
          when: ansible_facts.gpulab_profiling_run.plan | length > 0 or ansible_facts.gpulab_profiling_run.awaits_others

        - name: Prove it as an ordinary user
          gpulab.profiling.prove:
      rescue:
        - name: Keep the failure for the report
          gpulab.profiling.record_failure:

- name: Report
  ansible.builtin.import_playbook: plays/report.yml
