---
debug_access_plan: "{{ ansible_facts.gpulab_profiling_run.plan.debug_access | default({}) }}"
