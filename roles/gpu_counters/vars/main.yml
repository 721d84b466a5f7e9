---
gpu_counters_plan: "{{ ansible_facts.gpulab_profiling_run.plan.gpu_counters | default({}) }}"
