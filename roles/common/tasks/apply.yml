---
- name: List the releases that this host can get
  gpulab.profiling.step:
    name: list_releases
  when: ansible_facts.gpulab_profiling_run.awaits_others

- name: Take the release that all hosts can get
  gpulab.profiling.step:
    name: agree_on_release
  when: ansible_facts.gpulab_profiling_run.awaits_others

- name: Take back what dropped users and tools were given
  gpulab.profiling.step:
    name: take_back_dropped
  when: "'take_back' in ansible_facts.gpulab_profiling_run.plan"

# One task a role: with a loop, Ansible would order the roles by whichever host named them first.
- name: Open the kernel to sampling
  ansible.builtin.include_role:
    name: gpulab.profiling.kernel
    tasks_from: apply
  when: "'kernel' in ansible_facts.gpulab_profiling_run.plan"

- name: Give users debug access
  ansible.builtin.include_role:
    name: gpulab.profiling.debug_access
    tasks_from: apply
  when: "'debug_access' in ansible_facts.gpulab_profiling_run.plan"

- name: Install loaders and libraries
  ansible.builtin.include_role:
    name: gpulab.profiling.loaders
    tasks_from: apply
  when: "'loaders' in ansible_facts.gpulab_profiling_run.plan"

- name: Install the tools
  ansible.builtin.include_role:
    name: gpulab.profiling.tools
    tasks_from: apply
  when: "'tools' in ansible_facts.gpulab_profiling_run.plan"

# Last, as it may reboot.
- name: Configure the GPU's counters
  ansible.builtin.include_role:
    name: gpulab.profiling.gpu_counters
    tasks_from: apply
  when: "'gpu_counters' in ansible_facts.gpulab_profiling_run.plan"

- name: Prove it as an ordinary user
  gpulab.profiling.step:
    name: conclude
