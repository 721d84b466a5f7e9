"""Captures through the real Slurm, Open MPI, Podman, Docker and Apptainer, as an ordinary user.

And the manual's health check, under that Slurm.
"""

import re

import pytest
from ansible_collections.gpulab.profiling.plugins.plugin_utils._engine import command_file

from tests.bed import Bed, conda, stand_ins
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.shell import REPOSITORY, wait_until
from tests.checks import findings, outlasting_crashes

from .support import TRAIN, capture_in_shell, capture_on, left_by_captures, run_capture

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # They share one host.

SLOW = "slow_part (train.py:"
IN_AN_IMAGE = "run --rm --network=none --volume /srv:/srv -w /tmp plain"


@pytest.fixture(scope="module")
def cluster():
    apptainer = conda.environment("apptainer", "apptainer", "/opt/apptainer")
    folders = {"nsys": real_tools.nsys_with_stats(CURRENT), "apptainer": apptainer}
    mounts = [f"--volume={folder}:/opt/{name}:ro" for name, folder in folders.items()]
    with Bed() as bed:
        host = bed.start("cluster", network="none", podman_options=mounts)
        host.variables["profiling_users"] = ["ann"]
        host.run("ln -s /opt/nsys/target-linux-x64/nsys /opt/apptainer/bin/apptainer /usr/local/bin")
        host.put("/usr/local/bin/gpulab-profiling", command_file.content(), 0o755)
        host.put("/srv/train.py", TRAIN)
        host.put("/srv/spin", stand_ins.compiled("spin.c", "-O1"), 0o755)
        wait_until(
            lambda: host.run("docker info && srun true", "ann", check=False).returncode == 0, "daemons", 90
        )
        yield host


@pytest.fixture
def host(cluster):
    yield cluster
    assert left_by_captures(cluster) == ""


def first_observation(stored):
    return stored["summary"]["observations"][0]["text"]


def test_each_rank_gives_a_report_and_all_give_one_summary(host, tmp_path):
    for launcher in ("srun -n2 --job-name true", "mpirun --mca oob_tcp_if_include lo --oversubscribe -n 2"):
        done, stored = capture_in_shell(host, f"-- {launcher} python3 /srv/train.py 1")
        assert (done.returncode, stored["reports"]) == (0, ["run.rank0.nsys-rep", "run.rank1.nsys-rep"])
        assert SLOW in first_observation(stored)
        assert done.stderr.count("The capture covers") == 1
    assert stored["summary"]["top"]["waits"], "nsys stats has answered"

    fetched = capture_on(host, tmp_path, command="python3 /srv/train.py 99", prefix="srun -n2", duration=3)
    reports = [fetched.report.with_name(name).read_bytes() for name in fetched.summary["reports"]]
    assert len(set(reports)) == 2
    assert all(report.startswith(b"NVIDIA Tegra Profiler Report") for report in reports)
    assert (findings(fetched.summary), SLOW in first_observation(fetched.summary)) == ({}, True)

    script = "gpulab-profiling capture --name batch -- srun python3 /srv/train.py 1"
    batch = f"cd job; rm -f batch.*; sbatch --wait -n2 --output=log --wrap '{script}'; echo exit $?; cat log"
    log = outlasting_crashes(lambda: host.run(batch, "ann").stdout)
    assert ("\nexit 0\n" in log, SLOW in log) == (True, True)
    host.run("ls job/batch.rank[01].nsys-rep job/batch.html", "ann")

    done, stored = capture_in_shell(host, "-- sh -c 'srun /srv/spin; true'")
    assert (done.returncode, stored, "[capture_of_client]" in done.stderr) == (125, None, True)

    host.run("sbatch --exclusive --output=/dev/null --wrap 'sleep 600'", "bob")
    wait_until(lambda: "RUNNING" in host.run("squeue -o %T").stdout, "a full node", 30)
    host.variables["profiling_proof_timeout"] = 10
    queued = run_capture(host, tmp_path, command="srun true")
    del host.variables["profiling_proof_timeout"]
    assert (queued.exit_code, "was cancelled" in queued.output) == (2, True)
    assert host.run("squeue --noheader -o %u; scancel --user bob").stdout == "bob\n"


@pytest.mark.parametrize(
    ("preparation", "command"),
    [
        pytest.param("podman import /opt/plain.tar plain", f"podman {IN_AN_IMAGE}", id="podman"),
        pytest.param("docker import /opt/plain.tar plain", f"docker {IN_AN_IMAGE}", id="docker"),
        pytest.param(
            "mkdir /var/tmp/plain; tar -xf /opt/plain.tar -C /var/tmp/plain",
            "apptainer exec --no-mount /etc/localtime --bind /srv /var/tmp/plain",
            id="apptainer",
        ),
    ],
)
def test_a_program_in_a_plain_image_gives_its_own_samples(host, preparation, command):
    host.run(preparation, "ann")

    done, stored = capture_in_shell(host, f"-- {command} sh -c '/srv/spin; exit 3'")

    assert done.returncode == 3
    assert "descend (spin)" in first_observation(stored)


def test_the_manuals_health_check_drains_a_node_whose_nsys_is_gone(cluster):
    [script] = re.findall(r"(?s)```sh\n(#!/bin/sh\n.*?)```", (REPOSITORY / "docs/site.md").read_text())
    cluster.put("/srv/check", script, 0o755)
    # One at a time: on a busy machine, checks that are 2 s apart pile up.
    cluster.put("/srv/counted", "#!/bin/sh\nflock -n /srv -c '/srv/check; echo >>/run/checks'\n", 0o755)
    settings = "HealthCheckProgram=/srv/counted\nHealthCheckInterval=2"
    cluster.run(f"echo '{settings}' >>/etc/slurm/slurm.conf && scontrol reconfigure")

    def state():
        return cluster.run("sinfo --noheader --format '%t %E'").stdout.strip()

    try:
        wait_until(lambda: cluster.run("cat /run/checks", check=False).stdout, "a first check", 90)
        assert state() == "idle none"
        cluster.run("mv /usr/local/bin/nsys /srv/")
        wait_until(lambda: state() == "drain gpulab-profiling doctor", "the node to drain", 90)
    finally:
        cluster.run("sed -i /^HealthCheck/d /etc/slurm/slurm.conf && scontrol reconfigure; flock /srv true")
        cluster.run("mv /srv/nsys /usr/local/bin/; scontrol update nodename=localhost state=resume; true")
