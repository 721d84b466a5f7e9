---
tools_plan: "{{ ansible_facts.gpulab_profiling_run.plan.tools | default({}) }}"
