---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Install the program loaders that Nsight probes, and the libraries that the tools need
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
