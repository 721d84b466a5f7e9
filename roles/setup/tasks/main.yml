---
# Whatever tags are asked for, these tasks run, and the first of them goes by the tags.
- name: Set up profiling, and report
  tags: [always]
  block:
    - name: Set up and prove
      ansible.builtin.import_tasks: converge.yml

    - name: Show the summary, and write the report
      gpulab.profiling.step:
        name: write_report

    - name: Fail hosts by their verdict
      gpulab.profiling.step:
        name: fail_by_verdict
