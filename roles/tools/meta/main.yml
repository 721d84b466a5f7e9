---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Install the tools in profiling_tools, make them usable by ordinary users, and prove them
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
