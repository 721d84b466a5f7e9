"""Captures through the real Slurm, Open MPI, Podman, Docker and Apptainer, as an ordinary user."""

import pytest

from tests.bed.shell import wait_until
from tests.checks import findings, read_report
from tests.nsys_crashes import retry_our_capture

from ..support import capture_in_shell, capture_on, run_capture
from .cluster import MPIRUN
from .differences import plainly_and_captured

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # They share one host.

SLOW = "slow_part (train.py:"
CTRL_C = "(until [ -e started ]; do sleep 0.1; kill -0 $$ || exit; done; sleep 3; kill -INT $$) & exec"
IN_AN_IMAGE = "run -i --rm --network=none --volume /srv:/srv --tmpfs /job -w /job plain"


@pytest.fixture
def host(login_node):
    return login_node


def first_observation(stored):
    return stored["summary"]["observations"][0]["text"]


def test_each_rank_gives_a_report_and_all_give_one_summary(host, tmp_path):
    for launcher in ("srun -N2 --job-name true", f"{MPIRUN} --host localhost:2"):
        done, stored = capture_in_shell(host, f"-- {launcher} python3 /srv/train.py 1")
        assert (done.returncode, stored["reports"]) == (0, ["run.rank0.nsys-rep", "run.rank1.nsys-rep"])
        assert SLOW in first_observation(stored)
        assert done.stderr.count("The capture covers") == 1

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

    host.put("/srv/job.sh", "#!/bin/sh\nsrun /srv/spin; true\n", 0o755)
    done, stored = capture_in_shell(host, "-- /srv/job.sh")
    assert (done.returncode, list(findings(stored))) == (125, ["no_report"])

    host.run("sbatch -N2 --exclusive --output=/dev/null --wrap 'sleep 600'", "bob")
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


@pytest.mark.parametrize("launcher", ["srun -n2", f"{MPIRUN} --host localhost:2"])
def test_ctrl_c_reaches_each_rank_and_costs_no_report(host, launcher):
    done, stored = capture_in_shell(host, f"{launcher} python3 /srv/train.py 99", before=CTRL_C)
    assert (done.returncode, host.run("cat job/saved", "ann").stdout) == (1, "SIGINT")
    assert [read_report(host, "ann", f"job/{name}").samples > 0 for name in stored["reports"]] == [True] * 2
