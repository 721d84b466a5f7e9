---
loaders_plan: "{{ ansible_facts.gpulab_profiling_run.plan.loaders | default({}) }}"
