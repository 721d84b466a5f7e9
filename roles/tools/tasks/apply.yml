---
- name: Install the tools
  ansible.builtin.include_tasks: install.yml
  when: "'installs' in tools_plan"

# After the install, which may have been planned from one of them.
- name: Put our repositories back as we left them
  gpulab.profiling.sources_off:
  when: "'sources_off' in tools_plan"

- name: Put the importer where nsys looks for it
  gpulab.profiling.tool_link:
    path: "{{ item.path }}"
    target: "{{ item.target }}"
  loop: "{{ tools_plan.repairs | default([]) }}"

- name: Open the tools' shared files to every user
  gpulab.profiling.shared_files:
    paths: "{{ item.paths }}"
    live: "{{ item.live }}"
  loop: "{{ tools_plan.shared_files | default([]) }}"
  loop_control:
    label: "{{ item.paths | join(' ') }}"

- name: Let nsys record kernels under WSL2
  gpulab.profiling.wsl_timestamps:
    user: "{{ item }}"
  loop: "{{ tools_plan.wsl_users | default([]) }}"

- name: Try each new release before users get it
  gpulab.profiling.step:
    name: try_new_releases
  when: "'trials' in tools_plan"

- name: Write the shared folder's commands and modulefiles
  gpulab.profiling.step:
    name: write_folder_files
  when: "'folder_files' in tools_plan"

- name: Write launchers
  gpulab.profiling.launcher:
    path: "{{ item.path }}"
    program: "{{ item.program }}"
    library_path: "{{ item.library_path | default(omit) }}"
    arguments: "{{ item.arguments | default(omit) }}"
    own_tmpdir: "{{ item.own_tmpdir | default(omit) }}"
  loop: "{{ tools_plan.launchers | default([]) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Put the tools on PATH
  gpulab.profiling.tool_link:
    path: "{{ item.path }}"
    target: "{{ item.target }}"
    alternative: "{{ item.alternative | default(omit) }}"
  loop: "{{ tools_plan.links | default([]) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Put CUPTI on the loader's path
  gpulab.profiling.cupti_library:
    folder: "{{ item }}"
  loop: "{{ tools_plan.cupti_folders | default([]) }}"

- name: Install the command gpulab-profiling
  gpulab.profiling.step:
    name: install_command
  when: "'commands' in tools_plan"

- name: Check the host every hour
  gpulab.profiling.health_timer:
    user: "{{ item.user }}"
    folder: "{{ item.folder }}"
    live: "{{ item.live }}"
  loop: "{{ tools_plan.timers | default([]) }}"
  loop_control:
    label: "{{ item.folder }}"

- name: Open the port for a remote GUI
  gpulab.profiling.gui_port:
  when: "'ports' in tools_plan"

- name: Set up each user's VS Code
  gpulab.profiling.vscode:
    user: "{{ item.user }}"
    files: "{{ item.files }}"
    vsix: "{{ item.vsix or omit }}"
  loop: "{{ tools_plan.editors | default([]) }}"
  loop_control:
    label: "{{ item.user }}"
