"""Snapshots of a running job, with the real nsys and Slurm. The job must end as it would without them."""

import json

import pytest

from tests import planted
from tests.checks import findings

from .jobs import in_job, stored_in
from .test_harmless import files_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # They share one host.

ON_DEMAND = "gpulab-profiling capture --on-demand --"
SNAPSHOT = "gpulab-profiling snapshot"
AWAIT = 'await() { until eval "$1"; do sleep 0.1; done >/dev/null 2>&1; };'
END = "touch end; wait $job; echo job $?"
SECRET, SECRET_WORD = "Zq7xZq7x", "Wk3v9Wk3v9"


@pytest.fixture
def host(login_node):
    return login_node


@pytest.mark.parametrize("nsys", ["nsys", pytest.param("old-nsys", marks=pytest.mark.exhaustive)])
def test_each_snapshot_answers_for_its_own_time_and_holds_no_secret(host, nsys):
    job = (
        f"PATH=/opt/{nsys}/target-linux-x64:$PATH COLOUR={SECRET} {ON_DEMAND} /srv/rank.py 999 {SECRET_WORD}"
    )
    take = f"{SNAPSHOT} --duration 2 --name"
    done = in_job(
        host,
        f"""{AWAIT} {job} & job=$!; await 'ls seen.0'
        {take} first; echo $?; {take} second; echo $?; touch slow; {take} third; echo $?
        cp -r ~/.local/state/* state; rm seen.0; {END}""",
    )

    assert done.stdout.split("\n") == ["0", "0", "0", "job 4", ""]
    lists = [stored_in(host, name)["summary"]["top"] for name in ("first", "second", "third")]
    assert all(top["native"] and top["ranges"] for top in lists)
    if nsys == "nsys":  # the old one gives no Python functions
        assert ["read_batch" in str(top["python"]) for top in lists] == [False, False, True]
    files = files_of(host, "job")
    assert {"job/third.nsys-rep", "job/third.html", "job/state/job"} <= set(files)
    assert {name for name, data in files.items() if planted.found_in(data, [SECRET, SECRET_WORD])} == set()


def test_compare_finds_a_slowdown_between_two_snapshots(host):
    take = f"{SNAPSHOT} --duration 4 --name"
    done = in_job(
        host,
        f"""{AWAIT} {ON_DEMAND} /srv/rank.py 999 &
        await 'ls seen.0'; {take} before; touch slow; {take} after; touch end; wait
        gpulab-profiling compare --format json before.nsys-rep after.nsys-rep""",
    )
    found = json.loads(done.stdout)
    assert (found["unit"], found["verdict"]) == ("step", "slower")


def test_snapshots_that_are_interrupted_killed_or_taken_at_once_do_not_harm_the_job(host):
    state = "~/.local/state/gpulab-*"
    done = in_job(
        host,
        f"""{AWAIT} set -m; {ON_DEMAND} /srv/rank.py 999 & job=$!; await 'ls seen.0'
        {SNAPSHOT} --duration 999 --name early & await 'ls /tmp/*gpulab*/held.1'
        {SNAPSHOT} --duration 1; echo at once $?
        sleep 1; kill -INT $!; wait $!; echo interrupted $?
        {SNAPSHOT} --duration 2 --name killed & await 'ls {state}/request.2'; kill -KILL $!
        await 'grep 2 {state}/served.0'; ls killed.*
        {SNAPSHOT} --duration 999 --name last & await 'ls /tmp/*gpulab*/held.1'; sleep 1
        {END}; wait $!; echo last $?""",
    )

    assert done.stdout.splitlines() == ["at once 2", "interrupted 0", "killed.nsys-rep", "job 4", "last 0"]
    assert "another snapshot of this job is being taken" in done.stderr
    assert [findings(stored_in(host, name)) for name in ("early", "last")] == [{}, {}]


@pytest.mark.parametrize(
    "line",
    [
        f"sbatch -N2 --output=log --wrap 'srun {ON_DEMAND} /srv/rank.py 999'",
        pytest.param(f"{ON_DEMAND} srun -N2 /srv/rank.py 999 >log 2>&1 &", marks=pytest.mark.exhaustive),
    ],
    ids=["behind srun in a batch job", "before srun on the login node"],
)
def test_a_slurm_jobs_id_covers_its_nodes_and_only_its_owner_finds_it(host, line):
    host.run(f"rm -rf job; mkdir job; cd job; {line}", "ann")
    host.run("timeout 90 sh -c 'until [ -e job/seen.0 -a -e job/seen.1 ]; do sleep 0.2; done'", "ann")
    job = host.run("squeue --noheader -o %i").stdout.strip()

    stranger = host.run(f"XDG_STATE_HOME=~ann/.local/state {SNAPSHOT} {job}", "bob", check=False)
    done = host.run(
        f"""cd job; {AWAIT} mkdir other; (cd other; {ON_DEMAND} /srv/rank.py 999) & await 'ls other/seen.0'
        {SNAPSHOT}; echo $?; touch other/end; wait
        {SNAPSHOT} {job} --duration 2 --name run; echo $?; touch end; await '! squeue -h | grep .'""",
        "ann",
    )

    print(done.stderr)
    assert (stranger.returncode, "no job of yours" in stranger.stderr) == (2, True)
    assert (done.stdout.split(), done.stderr.count("/srv/rank.py 999\n")) == (["2", "0"], 2)
    assert stored_in(host)["reports"] == ["run.rank0.nsys-rep", "run.rank1.nsys-rep"]
    assert "ExitCode=4:0" in host.run(f"scontrol show job {job}").stdout
