---
- name: Gather packages for hosts without a network
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  gather_facts: false
  # Hosts go in step, as they choose together and share one summary.
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('free|host_pinned', 'linear') }}"
  become: true
  tasks:
    - name: Observe the host
      gpulab.profiling.step:
        name: bundle_needs

    - name: Choose a release for its platform
      gpulab.profiling.step:
        name: bundle_choose

    - name: Download once for each platform
      gpulab.profiling.step:
        name: bundle_gather

    - name: Fail hosts that got no bundle
      gpulab.profiling.step:
        name: fail_by_verdict
