---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Open the GPU's performance counters to some users or to all, or close them
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
