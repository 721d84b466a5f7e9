---
nsight_systems_plan: "{{ ansible_facts.gpulab_profiling_run.plan.nsight_systems | default({}) }}"
