"""PyTorch's real launchers, with two ranks that meet through Gloo. Rank 1 is late."""

import pytest

from tests.bed import Bed
from tests.checks import findings

from . import cluster
from .jobs import in_job, seen_by, stored_in
from .pytorch import NEW_PYTHON, OLD_PYTHON

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive, pytest.mark.xdist_group("pytorch")]

CAPTURE = "gpulab-profiling capture --name run --duration 0"
OLD, NEW = (f"/opt/python{version}/bin" for version in (OLD_PYTHON, NEW_PYTHON))
ARGUMENTS = ["6", "--gloo"]
PROGRAM = f"/srv/rank.py {' '.join(ARGUMENTS)}"
TWO = "--master-addr 127.0.0.1 --nproc-per-node 2"
NODE = f"{NEW}/torchrun --nnodes=2 --master-addr 127.0.0.1"
TWO_REPORTS = ["run.rank0.nsys-rep", "run.rank1.nsys-rep"]


@pytest.fixture(scope="module")
def with_pytorch():
    with Bed() as bed:
        yield cluster.start(bed, with_pytorch=True)


@pytest.fixture
def host(with_pytorch):
    yield with_pytorch
    cluster.assert_nothing_is_left(with_pytorch)


def assert_captured(host, line, reports):
    done = in_job(host, f"export GLOO_SOCKET_IFNAME=lo; {line}")
    stored = stored_in(host)
    assert (done.returncode, stored["reports"], findings(stored)) == (0, reports, {})
    assert [(one["arguments"], one["is_recorded"]) for one in seen_by(host)] == [(ARGUMENTS, True)] * 2
    assert (done.stderr.count("Page: "), done.stderr.count("Rank 1")) == (1, 1)
    late = stored["summary"]["observations"][0]
    assert (late["id"], late["source"]) == ("late_rank", "sum(range(1_500_000))")


@pytest.mark.parametrize(
    "launcher",
    [
        f"{OLD}/torchrun {TWO}",
        f"{NEW}/torchrun {TWO}",
        f"{NEW}/python -u -m torch.distributed.run {TWO}",
        f"{OLD}/python -m torch.distributed.launch {TWO}",
        f"env PATH={NEW}:$PATH uv run --offline --no-project torchrun {TWO}",
        "accelerate launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1",
        "deepspeed --num_gpus 2",
    ],
)
def test_on_one_node_the_capture_stands_before_any_launcher(host, launcher):
    assert_captured(host, f"{CAPTURE} -- {launcher} {PROGRAM}", ["run.nsys-rep"])


@pytest.mark.parametrize(
    "line",
    [
        f"for n in 0 1; do {CAPTURE} -- {NODE} --node-rank $n {PROGRAM} & done; wait",
        f"srun -N2 {CAPTURE} -- sh -c '{NODE} --node-rank $SLURM_NODEID {PROGRAM}'",
        f"srun -N2 sh -c '{NODE} --node-rank $SLURM_NODEID --no-python {CAPTURE} -- {NEW}/python {PROGRAM}'",
    ],
    ids=["before each torchrun", "between srun and torchrun", "behind each torchrun"],
)
def test_one_torchrun_on_each_node_gives_one_answer(host, line):
    assert_captured(host, line, TWO_REPORTS)


def test_torchrun_in_a_container_behind_srun(host):
    image = "[ -d ~/image ] || { mkdir ~/image; tar -xf /opt/plain.tar -C ~/image; };"
    container = f"singularity exec --no-mount /etc/localtime -B /srv,/opt/python{NEW_PYTHON} ~/image"
    line = f"{image} {CAPTURE} -- srun {container} {NEW}/torchrun {TWO} {PROGRAM}"
    assert_captured(host, line, ["run.nsys-rep"])
