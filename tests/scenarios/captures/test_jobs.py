"""Jobs of several ranks under the real Slurm, Open MPI and MPICH, with the capture before or behind them."""

import json
import shlex

import pytest

from tests.checks import findings, read_report
from tests.nsys_crashes import retry_our_capture

from .cluster import MPIRUN
from .differences import plainly_and_captured
from .jobs import CAPTURE, in_job, seen_by, stored_in

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # They share one host.

TWO_REPORTS = ["run.rank0.nsys-rep", "run.rank1.nsys-rep"]
ARGUMENTS = ["1", "--name", "true", "a  b", "--", "srun"]
SOLVER = "cp /srv/rank.py solver;"
# pyxis does not run here. This stand-in hands its two options to Apptainer, under the real srun.
PYXIS = """#!/bin/sh
mounts=${1#--container-mounts=} image=${2#--container-image=}
shift 2
exec /usr/bin/srun apptainer exec --no-mount /etc/localtime --no-home --bind "$mounts,$PWD" "$image" "$@"
"""
# Rank 1 kills its whole capture, as a node's failure would.
LOSES_RANK_1 = """
[ $SLURM_PROCID = 1 ] || exec /srv/rank.py 1
kill -KILL $(grep -lsz ^SLURM_PROCID=1 /proc/*/environ | cut -d/ -f3 | grep -vx $$)
rm -rf /tmp/{.gpulab,gpulab,injection}*
"""
IMAGE = "[ -d ~/image ] || { mkdir ~/image; tar -xf /opt/plain.tar -C ~/image; };"


@pytest.fixture
def host(login_node):
    return login_node


@pytest.mark.parametrize(
    ("line", "reports"),
    [
        pytest.param(f"srun -N2 {CAPTURE} -- /srv/rank.py", TWO_REPORTS, id="behind srun"),
        pytest.param(f"{MPIRUN} {CAPTURE} -- /srv/rank.py", TWO_REPORTS, id="behind Open MPI"),
        pytest.param(
            f"{CAPTURE} -- env A=1 srun -N2 --tasks-per-node 1 --open-mode append /srv/rank.py",
            TWO_REPORTS,
            id="before env and srun",
        ),
        pytest.param(f"{SOLVER} {CAPTURE} -- {MPIRUN} solver", ["run.nsys-rep"], id="before Open MPI"),
        pytest.param(
            f"{SOLVER} {CAPTURE} -- {MPIRUN} -H localhost:2 solver",
            TWO_REPORTS,
            id="before Open MPI's hosts",
            marks=pytest.mark.exhaustive,
        ),
    ],
)
def test_each_rank_is_recorded_with_its_own_arguments_and_the_job_answers_once(host, line, reports):
    done = in_job(host, f"{line} {shlex.join(ARGUMENTS)}")

    stored, seen = stored_in(host), seen_by(host)
    assert (done.returncode, stored["reports"], findings(stored)) == (0, reports, {})
    assert (done.stderr.count("Page: "), done.stderr.count("nsys records")) == (1, 1)
    assert [(one["arguments"], one["is_recorded"]) for one in seen] == [(ARGUMENTS, True)] * 2
    assert "compute (" in done.stderr


@pytest.mark.parametrize(
    ("line", "reports"),
    [
        pytest.param(
            f"{CAPTURE} -- mpiexec.hydra -n 2", ["run.nsys-rep"], id="before", marks=pytest.mark.exhaustive
        ),
        pytest.param(
            f"{CAPTURE} -- mpiexec.hydra -hosts localhost -genv A=1 -n 2", TWO_REPORTS, id="between"
        ),
        pytest.param(f"mpiexec.hydra -n 2 {CAPTURE} --", TWO_REPORTS, id="behind"),
    ],
)
def test_mpichs_ranks_reach_their_process_manager(host, line, reports):
    done = in_job(host, f"{line} /srv/rank.py 1 --mpich")
    assert (done.returncode, stored_in(host)["reports"]) == (0, reports)


def test_one_answer_names_the_late_rank_of_two_nodes_and_its_line_and_analyze_gives_it_again(host):
    done = in_job(host, f"srun -N2 --mpi=pmi2 {CAPTURE} -- /srv/rank.py 3 --mpich")

    again = json.loads(host.run("gpulab-profiling analyze --format json job", "ann").stdout)
    late = stored_in(host)["summary"]["observations"][0]
    assert (done.returncode, done.stderr.count("Rank 1 is late")) == (0, 1)
    assert late["source"] == "sum(range(1_500_000))"
    assert [one["node"] for one in seen_by(host)] == ["localhost", "node2"]
    assert late in again["summary"]["observations"]


@pytest.mark.exhaustive
def test_copies_start_together_although_one_comes_late(host):
    line = f"srun -N2 sh -c 'sleep $((SLURM_PROCID * 5)); exec {CAPTURE} --duration 1 -- /srv/rank.py 3'"
    in_job(host, line)
    first, second = seen_by(host)
    assert (first["node"], second["node"], stored_in(host)["reports"]) == ("localhost", "node2", TWO_REPORTS)
    assert abs(first["began"] - second["began"]) < 4, "less than the time by which one came late"


@pytest.mark.parametrize("line", ["srun -N2 {} --ranks 1 --", "{} --ranks 1 -- srun -N2"])
def test_ranks_that_are_not_chosen_run_untouched(host, line):
    done = in_job(host, f"{line.format(CAPTURE)} /srv/rank.py 1")
    assert (done.returncode, stored_in(host)["reports"]) == (0, TWO_REPORTS[1:])
    assert [one["is_recorded"] for one in seen_by(host)] == [False, True]
    assert "Recorded: rank 1 of 2" in done.stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [("srun -N2 --kill-on-bad-exit {} {} --", 143), ("{} {} -- srun -N2", 0)],
)
@pytest.mark.exhaustive
def test_then_end_also_ends_the_ranks_that_run_untouched(host, line, status):
    done = in_job(host, f"{line.format(CAPTURE, '--ranks 0 --duration 1 --then-end')} /srv/rank.py 999")
    assert (done.returncode, stored_in(host)["reports"]) == (status, TWO_REPORTS[:1])


@pytest.mark.exhaustive
def test_ctrl_c_before_srun_saves_the_chosen_rank_and_ends_the_others(host):
    ctrl_c = "(until [ -e seen.0 ]; do sleep 0.1; done; sleep 1; kill -TERM $$) & exec"
    done = in_job(host, f"{ctrl_c} {CAPTURE} --ranks 0 -- srun -N2 /srv/rank.py 999")
    assert done.returncode != 0
    assert read_report(host, "ann", "job/run.rank0.nsys-rep").samples > 0


def test_a_rank_behind_srun_sees_and_leaves_the_same_whether_it_is_recorded_or_not(host):
    """The second task's output goes to a file, so the first one's is compared."""
    aside = '[ $SLURM_PROCID = 0 ] || { mkdir ../out/1; cd ../out/1; exec >log 2>&1; }; exec "$@"'
    host.put("/srv/aside", f"#!/bin/bash\n{aside}\n", 0o755)
    line = "echo piped | srun -n2 /srv/aside {capture} {probe}"
    for ranks in ("all", "1"):
        plain, captured = plainly_and_captured(host, line, options=f"--ranks {ranks}", report="run.rank1")
        assert captured == plain


def test_a_rank_that_fails_costs_neither_the_answer_nor_the_others_report(host):
    """Open MPI kills the other ranks at once, so their windows must be closed before it knows."""
    done = in_job(host, f"touch fail.1; {MPIRUN} {CAPTURE} --duration 0 -- /srv/rank.py 999")
    assert (done.returncode, done.stderr.count("covers")) == (3, 1)
    assert [read_report(host, "ann", f"job/{name}").samples > 0 for name in TWO_REPORTS] == [True] * 2


def test_a_rank_that_is_lost_is_named(host):
    host.put("/srv/lose.sh", LOSES_RANK_1)
    done = host.run(
        f"rm -rf job; mkdir job; cd job; srun -N2 {CAPTURE} -- bash /srv/lose.sh", "ann", check=False
    )
    stored = stored_in(host)
    assert (stored["reports"], "compute (" in done.stderr) == (TWO_REPORTS[:1], True)
    assert "this answer lacks rank 1" in findings(stored)["capture_unfinished"]


@pytest.mark.exhaustive
def test_without_a_shared_folder_each_node_answers_and_names_what_it_lacks(host):
    line = (
        f"srun -N2 --chdir /var/tmp {CAPTURE} -- /srv/rank.py 1; echo $?; srun -N2 sh -c 'rm /var/tmp/run.*'"
    )
    done = retry_our_capture(host, lambda: host.run(line, "ann"))
    assert done.stdout == "0\n"
    assert [done.stderr.count(f"this answer lacks rank {rank}") for rank in "01"] == [1, 1]


@pytest.mark.exhaustive
def test_a_doubtful_line_is_refused_and_the_line_that_is_printed_works(host):
    done = in_job(host, f"{CAPTURE} -- srun -n1 /srv/rank.py 1 : -n1 /srv/rank.py 1")
    assert (done.returncode, host.run("ls -A job", "ann").stdout) == (2, "")
    assert done.stderr.splitlines()[-1].count("gpulab-profiling capture -- /srv/rank.py 1") == 2

    done = in_job(host, f"{CAPTURE} -- {MPIRUN} -H localhost:2 --no-such-option /srv/rank.py 1")
    done = in_job(host, done.stderr.splitlines()[-1].replace("--no-such-option", ""))
    assert (done.returncode, done.stderr.count("Page: "), len(seen_by(host))) == (0, 1, 2)


@pytest.mark.parametrize(
    "line",
    [
        "{} -- srun -N2 singularity exec --no-mount /etc/localtime -B /srv --pwd ~/job ~/image env A=1",
        "srun -N2 {} -- apptainer exec --no-mount /etc/localtime -B /srv --pwd ~/job ~/image",
    ],
)
def test_ranks_in_containers(host, line):
    done = in_job(host, f"{IMAGE} {line.format(CAPTURE)} /srv/rank.py 1")
    assert (done.returncode, stored_in(host)["reports"], "compute (" in done.stderr) == (0, TWO_REPORTS, True)


def test_a_stand_in_for_pyxis_gets_the_profiler_beside_the_users_mounts(host):
    host.put("/srv/pyxis/srun", PYXIS, 0o755)
    launcher = "srun --container-image=$HOME/image --container-mounts /srv"
    done = in_job(host, f"{IMAGE} PATH=/srv/pyxis:$PATH {CAPTURE} -- {launcher} /srv/rank.py 1")
    assert (done.returncode, "compute (" in done.stderr) == (0, True)
    assert stored_in(host)["measured"]["container"] == "pyxis"
