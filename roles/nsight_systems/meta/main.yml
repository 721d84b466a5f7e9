---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Install the Nsight Systems CLI that fits the host, and prove it as an ordinary user
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
