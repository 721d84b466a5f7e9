---
profiling_tools: [nsys, cuda_gdb, compute_sanitizer, remote_target]
profiling_nsys_same_release: true
# Slurm hands out these GPUs.
profiling_proof_prefix: srun --nodelist={{ inventory_hostname }} --gres=gpu:1 --immediate=30
