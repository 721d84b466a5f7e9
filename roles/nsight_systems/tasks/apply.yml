---
- name: Keep users on their release while the new one is installed
  gpulab.profiling.tool_link:
    path: "{{ nsight_systems_plan.hold.path }}"
    target: "{{ nsight_systems_plan.hold.target }}"
    alternative: "{{ nsight_systems_plan.hold.alternative }}"
  when: "'hold' in nsight_systems_plan"

- name: Install nsys
  when: "'install' in nsight_systems_plan"
  block:
    - name: Install the chosen release
      gpulab.profiling.install:
        specs: "{{ nsight_systems_plan.install.specs }}"
        source: "{{ nsight_systems_plan.install.source }}"

    - name: Plan the rest from the files that it brought
      gpulab.profiling.assess:
        stage: installed
      when: not ansible_check_mode
      register: nsight_systems_installed

- name: Install libraries that the package did not ask for
  ansible.builtin.include_role:
    name: gpulab.profiling.loaders
    tasks_from: apply
  when:
    - nsight_systems_installed is not skipped
    - "'loaders' in ansible_facts.gpulab_profiling_run.plan"

- name: Put the importer where nsys looks for it
  gpulab.profiling.tool_link:
    path: "{{ nsight_systems_plan.importer.path }}"
    target: "{{ nsight_systems_plan.importer.target }}"
  when: "'importer' in nsight_systems_plan"

- name: Try the new release before users get it
  gpulab.profiling.prove:
    trial: true
  when: "'trial' in nsight_systems_plan"

- name: Make it the nsys that users get
  gpulab.profiling.tool_link:
    path: "{{ item.path }}"
    target: "{{ item.target }}"
    alternative: "{{ item.alternative | default(omit) }}"
  loop: "{{ nsight_systems_plan.commands | default([]) }}"
  loop_control:
    label: "{{ item.path }}"
