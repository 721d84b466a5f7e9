---
# An image for AWX and ansible-navigator. See docs/setup.md.
version: 3

images:
  base_image:
    name: fedora:42

dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  # The last that serves JetPack 5 and Ubuntu 20.04.
  ansible_core:
    package_pip: ansible-core~=2.19.0
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients
    - sshpass
  galaxy:
    collections:
      - name: collection/gpulab-profiling-0.2.0.tar.gz
        type: file

additional_build_files:
  - src: gpulab-profiling-0.2.0.tar.gz
    dest: collection
