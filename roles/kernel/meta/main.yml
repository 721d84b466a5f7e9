---
# Written by `make generate`.
galaxy_info:
  author: gpulab.profiling maintainers
  description: Lower perf_event_paranoid, and on request ptrace_scope, now and after the next boot
  license: GPL-3.0-or-later
  min_ansible_version: '2.16'
dependencies: []
