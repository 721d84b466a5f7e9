#!/usr/bin/env python3
"""`rank.py SECONDS [ARGUMENT ...]`: one rank of a job, which notes in seen.RANK what it was given.

With --mpich it joins MPICH's process manager, and with --gloo PyTorch's ranks. These then meet after each
step, and rank 1 is late. While a file named `slow` exists, each step takes longer.
"""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
MPI_COMM_WORLD = 0x44000000
rank = next((int(os.environ[name]) for name in VARIABLES if name in os.environ), 0)
arguments = [word for word in sys.argv[1:] if not word.startswith(("--local-rank=", "--local_rank="))]


def compute():
    sum(range(300_000))


def read_batch():
    sum(range(1_500_000))


def meeting():
    """Return the function with which the ranks wait for each other, and the one that ends the job."""
    if "--mpich" in arguments:
        mpi = ctypes.CDLL("libmpich.so.12")
        mpi.MPI_Init(None, None)
        return lambda: mpi.MPI_Barrier(MPI_COMM_WORLD), mpi.MPI_Finalize
    if "--gloo" in arguments:
        import torch.distributed

        torch.distributed.init_process_group("gloo")
        return torch.distributed.barrier, torch.distributed.destroy_process_group
    return None, lambda: None


seen = {"arguments": arguments, "node": os.uname().nodename, "is_recorded": "LD_PRELOAD" in os.environ}
Path(f"seen.{rank}").write_text(json.dumps({**seen, "began": time.time()}))
meet, leave = meeting()
marks = ctypes.CDLL("/srv/libsteps.so")
for _step in range(round(float(arguments[0]) * 30)):
    marks.begin_step()
    compute()
    if (meet and rank == 1) or os.path.exists("slow"):
        read_batch()
    (meet or (lambda: time.sleep(0.025)))()
    marks.end_step()
    if os.path.exists(f"fail.{rank}"):
        sys.exit(3)
    if os.path.exists("end"):
        sys.exit(4)
leave()
