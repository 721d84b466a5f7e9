---
profiling_tools: [nsys, ncu, cuda_gdb]
profiling_acknowledged:
  tegra_needs_root: Students use sudo on these boards.
