"""Captures through the real Slurm, Open MPI, Podman, Docker and Apptainer, as an ordinary user."""

import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.bed import Bed, conda, stand_ins
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.shell import wait_until
from tests.checks import findings, read_report
from tests.nsys_crashes import retry_our_capture

from ..support import TRAIN, capture_in_shell, capture_on, left_by_captures, run_capture
from .differences import plainly_and_captured

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # They share one host.

SLOW = "slow_part (train.py:"
MPIRUN = "mpirun --mca oob_tcp_if_include lo --oversubscribe -n 2"
CTRL_C = "(until [ -e started ]; do sleep 0.1; kill -0 $$ || exit; done; sleep 3; kill -INT $$) & exec"
IN_AN_IMAGE = "run -i --rm --network=none --volume /srv:/srv --tmpfs /job -w /job plain"


@pytest.fixture(scope="module")
def cluster():
    apptainer = conda.environment("apptainer", "apptainer", "/opt/apptainer")
    folders = {"nsys": real_tools.nsys_with_stats(CURRENT), "apptainer": apptainer}
    mounts = [f"--volume={folder}:/opt/{name}:ro" for name, folder in folders.items()]
    with Bed() as bed:
        host = bed.start("cluster", podman_options=mounts)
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
    for launcher in ("srun -n2 --job-name true", MPIRUN):
        done, stored = capture_in_shell(host, f"-- {launcher} python3 /srv/train.py 1")
        assert (done.returncode, stored["reports"]) == (0, ["run.rank0.nsys-rep", "run.rank1.nsys-rep"])
        assert SLOW in first_observation(stored)
        assert done.stderr.count("The capture covers") == 1
    assert stored["summary"]["top"]["waits"], "nsys stats has answered"

    fetched = capture_on(
        host, tmp_path, command="python3 /srv/train.py 99", prefix="srun -n2", duration=3, then_end=True
    )
    reports = [fetched.report.with_name(name).read_bytes() for name in fetched.summary["reports"]]
    assert len(set(reports)) == 2
    assert all(report.startswith(b"NVIDIA Tegra Profiler Report") for report in reports)
    assert (findings(fetched.summary), SLOW in first_observation(fetched.summary)) == ({}, True)

    script = "gpulab-profiling capture --name batch -- srun python3 /srv/train.py 1"
    batch = f"cd job; rm -f batch.*; sbatch --wait -n2 --output=log --wrap '{script}'; echo exit $?; cat log"
    log = retry_our_capture(host, lambda: host.run(batch, "ann").stdout)
    assert ("\nexit 0\n" in log, SLOW in log) == (True, True)
    assert SLOW in host.run("cat job/batch.html", "ann").stdout
    assert [read_report(host, "ann", f"job/batch.rank{rank}.nsys-rep").samples > 0 for rank in "01"] == [
        True
    ] * 2

    done, stored = capture_in_shell(host, "-- sh -c 'srun /srv/spin; true'")
    assert (done.returncode, list(findings(stored))) == (125, ["no_report"])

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

    plain, captured = plainly_and_captured(host, f"echo piped | {{capture}} {command} {{probe}}")
    assert captured == plain

    program = "sh -c '/srv/spin; exit 3'"
    if "apptainer" not in command:
        _done, stored = capture_in_shell(host, f"-- {command} {program}")
        assert "--cap-add=PERFMON" in findings(stored)["capture_no_samples"]
        command = command.replace(" run ", " run --security-opt seccomp=unconfined ")
    done, stored = capture_in_shell(host, f"-- {command} {program}")
    assert done.returncode == 3
    assert "descend (spin)" in first_observation(stored)


def test_an_image_without_bash(host):
    host.run("mkdir -p /srv/image && tar -xf /opt/plain.tar -C /srv/image && rm /srv/image/usr/bin/bash")
    host.run("tar -c -C /srv/image . | docker import - no-bash && rm -r /srv/image")
    command = f"docker {IN_AN_IMAGE.replace('plain', 'no-bash')} python3 /srv/train.py 4 3"

    done, stored = capture_in_shell(host, f"--duration 2 {command}")

    assert (done.returncode, done.stdout, SLOW in first_observation(stored)) == (3, "started\n", True)


def test_a_job_under_srun_sees_and_leaves_the_same(host):
    plain, captured = plainly_and_captured(host, "echo piped | {capture} srun -n1 {probe}")
    assert captured == plain


@pytest.mark.parametrize("launcher", ["srun -n2", MPIRUN])
def test_ctrl_c_reaches_each_rank_and_costs_no_report(host, launcher):
    done, stored = capture_in_shell(host, f"{launcher} python3 /srv/train.py 99", before=CTRL_C)
    assert (done.returncode, host.run("cat job/saved", "ann").stdout) == (1, "SIGINT")
    assert [read_report(host, "ann", f"job/{name}").samples > 0 for name in stored["reports"]] == [True] * 2
