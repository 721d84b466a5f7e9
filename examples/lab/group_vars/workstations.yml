---
profiling_tools: [nsys, nsys_ui, ncu, ncu_ui, vscode]
# One person at a time works here, so the counters show nobody else's work.
profiling_gpu_counters: everyone
profiling_debug_attach: true
