---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Put users in the debug group, and open a Tegra's debug device nodes to it
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
