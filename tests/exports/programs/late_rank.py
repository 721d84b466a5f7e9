"""Under mpirun, rank 1 has ten times the work."""

from mpi4py import MPI


def tokenize(length):
    return sum(number * number for number in range(length))


for _ in range(10):
    tokenize(600_000 if MPI.COMM_WORLD.rank == 1 else 60_000)
    MPI.COMM_WORLD.Barrier()
