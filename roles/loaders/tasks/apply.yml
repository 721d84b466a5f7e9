---
- name: Install the packages that hold the loaders and libraries
  gpulab.profiling.step:
    name: install
    specs: "{{ loaders_plan.specs }}"
    libraries: "{{ loaders_plan.libraries }}"
    architectures: "{{ loaders_plan.architectures }}"
