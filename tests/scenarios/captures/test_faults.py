"""Faults during a capture with the real nsys.

Each ends with a kept recording or a true message, and a true exit status. After each test, the fixture looks
for stray processes and files.
"""

import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bed import stand_ins
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.shell import wait_until
from tests.checks import findings, read_report
from tests.nsys_crashes import retry_our_capture

from ..support import capture_in_shell, run_capture
from .conftest import OLD

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("captures")]  # They share one host.

WORK = "python3 -c 'sum(range(10**7))'"
# It signals the capture's process group, as a terminal does, when a stage is reached.
SIGNALLER = """
import glob, os, subprocess, sys, time

def is_running(words):
    for path in glob.glob("/proc/[0-9]*/cmdline"):
        try:
            if words in open(path).read().replace("\\0", " "):
                return True
        except OSError:
            pass

def is_there(mark):
    return glob.glob(f"/tmp/.gpulab-profiling-*/work/0.{mark}")

STAGES = {
    "checks": lambda: glob.glob("/tmp/.gpulab-profiling-*"),
    "start": lambda: is_there("started"),
    "recording": lambda: os.path.exists("started"),
    "stop": lambda: is_running("nsys stop"),
    "running on": lambda: os.path.exists("run.html"),
    "writing": lambda: is_there("ended"),
    "import": lambda: is_running("--input-file /tmp/gpulab-profiling-") and is_there("over"),
    "summary": lambda: os.path.exists("run.nsys-rep"),
}
stage, number = sys.argv[1], int(sys.argv[2])
seconds = {"writing": 0.2, "import": 0.2, "summary": 0.2}.get(stage, 90)
program = f"touch started; timeout --foreground {seconds} sh -c 'while :; do sleep 0.1; done'; touch finished"
duration = "2" if stage in ("stop", "running on") else "60"
argv = ["gpulab-profiling", "capture", "--name=run", "--duration", duration, "sh", "-c", program]
capture = subprocess.Popen(argv, start_new_session=True)
while not STAGES[stage]():
    assert capture.poll() is None, "the stage was missed"
    time.sleep(0.005)
os.killpg(capture.pid, number)
print(capture.wait(80))
"""
BEFORE, DURING, AFTER = (
    ("checks", "start"),
    ("recording", "stop", "running on"),
    ("writing", "import", "summary"),
)
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL)
# Each stage and each signal at least once, and in each phase SIGKILL, which no handler sees.
SAMPLE = {
    "checks": (signal.SIGTERM,),
    "start": (signal.SIGINT, signal.SIGKILL),
    "recording": (signal.SIGQUIT, signal.SIGKILL),
    "stop": (signal.SIGHUP,),
    "running on": (signal.SIGTERM,),
    "writing": (signal.SIGINT,),
    "import": (signal.SIGKILL,),
    "summary": (signal.SIGHUP,),
}


def files(host):
    return host.run("ls -A job", "ann").stdout.split()


def signal_case(stage, number):
    marks = () if number in SAMPLE[stage] else pytest.mark.exhaustive
    return pytest.param(stage, number, id=f"{stage}-{number.name}", marks=marks)


@pytest.mark.parametrize(
    ("stage", "number"),
    [signal_case(stage, number) for stage in BEFORE + DURING + AFTER for number in SIGNALS],
)
def test_each_signal_at_each_stage(host, stage, number):
    host.put("/srv/signaller.py", SIGNALLER)
    line = f"rm -rf job; mkdir job; cd job; ulimit -c 0; python3 /srv/signaller.py '{stage}' {number:d}"

    done = retry_our_capture(host, lambda: host.run(line, "ann"))

    print(done.stderr)
    status, left = int(done.stdout), files(host)
    assert "Traceback" not in done.stderr
    assert ("finished" in left) == (stage in AFTER)
    if stage in BEFORE:
        assert status == -number
        assert left == [] or "started" in left, "on a busy machine the program may have started"
        return
    read_report(host, "ann", "job/run.nsys-rep")
    stored = json.loads(host.run("cat job/run.json", "ann").stdout)
    if stage in DURING or number == signal.SIGKILL:
        assert (status, "run.html" in left) == (-number, True)
    else:
        was_cut_short = "capture_unfinished" in findings(stored)
        assert (status, "The summary was interrupted" in done.stderr) == (125 * was_cut_short, was_cut_short)


@pytest.mark.parametrize(
    ("before", "options", "cause"),
    [
        ("TMPDIR=/tiny", "", "64 MiB cannot be written to /tiny: No space left on device; set TMPDIR"),
        ("TMPDIR=/absent", "", "cannot be written to /absent: No such file"),
        ("cat /dev/zero >/tiny/full;", "--name /tiny/run", "cannot be written to /tiny: No space left"),
        ("ulimit -f 10000;", "", "File too large"),
        ("LD_LIBRARY_PATH=/srv/broken", "", "its importer does not start: .*libdw.so.1"),
    ],
)
def test_what_would_lose_the_recording_is_refused_before_the_program_starts(host, before, options, cause):
    host.put("/srv/broken/libdw.so.1", "")
    done, _stored = capture_in_shell(host, f"{options} touch ran", before=before)
    assert (done.returncode, files(host)) == (2, [])
    assert re.search(cause, done.stderr)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cat /dev/zero >/tiny/out/full", "No space left"), ("rm -r /tiny/out", "No such file")],
)
def test_a_report_that_has_lost_its_place_is_kept_in_the_home(host, fault, cause):
    words = f'--name /tiny/out/run sh -c "{WORK}; {fault}; true"'
    done, _stored = capture_in_shell(host, words, before="rm -rf /tiny/out; mkdir /tiny/out;")

    [kept] = re.findall(r"kept as (/home/ann/gpulab-profiling-kept-\w+/report.nsys-rep)", done.stderr)
    host.run(f"nsys export --type sqlite -o job/kept {kept} && rm -r gpulab-profiling-kept-*", "ann")
    assert (done.returncode, cause in done.stderr, "The capture covers" in done.stderr) == (125, True, True)
    assert host.run("find /tiny -name 'run*'").stdout == ""


def test_a_temporary_folder_that_runs_low_ends_the_recording_and_not_the_program(host):
    program = f'sh -c "{WORK}; head -c 60M /dev/zero >/small/filler; sleep 8; exit 4"'
    done, stored = capture_in_shell(host, program, before="TMPDIR=/small")
    assert (done.returncode, stored["measured"]["samples"] > 0) == (4, True)
    assert "cut short, as the disk of /small filled up" in findings(stored)["capture_unfinished"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cat /dev/zero >/small/filler", "/small filled up"),
        ("find /small -mindepth 1 -delete", "was deleted"),
    ],
)
def test_a_temporary_folder_that_is_taken_away_is_named(host, fault, cause):
    done, _stored = capture_in_shell(host, f'sh -c "{WORK}; {fault}; exit 4"', before="TMPDIR=/small")
    assert (done.returncode, cause in done.stderr, "crashed" in done.stderr) == (4, True, False)
    host.run("timeout 10 sh -c 'while ls -A /small | grep gpulab; do sleep 0.5; done'")


def test_an_importer_that_breaks_meanwhile_leaves_the_raw_recording_and_the_way_on(host):
    program = f'sh -c "{WORK}; touch libraries/libdw.so.1"'
    done, stored = capture_in_shell(host, program, before="mkdir libraries; LD_LIBRARY_PATH=$PWD/libraries")

    assert (done.returncode, stored["report"]) == (125, "run.qdstrm")
    [importer] = re.findall(r"`(\S+ --input-file) FILE`", done.stderr)
    host.run(
        f"cd job; {importer} run.qdstrm && nsys export --type sqlite run.nsys-rep && rm run.qdstrm", "ann"
    )


def test_a_release_that_is_pinned_meanwhile_does_not_matter(host):
    program = f'sh -c "{WORK}; ln -sf /opt/{OLD}/target-linux-x64/nsys bin/nsys"'
    before = "mkdir bin; ln -s /usr/local/bin/nsys bin; PATH=$PWD/bin:$PATH"
    done, stored = capture_in_shell(host, program, before=before)
    assert (done.returncode, stored["findings"], OLD in stored["opens_in"]) == (0, [], False)


STOP_NSYS = "kill -STOP $(grep -lsx nsys /proc/*/comm | cut -d/ -f3)"


def test_an_nsys_that_was_stopped_is_woken(host):
    done, stored = capture_in_shell(host, f"--duration 2 sh -c '{STOP_NSYS}; exit 4'")
    assert (done.returncode, stored["summary"]["seconds"] > 0) == (4, True)


@pytest.mark.filterwarnings("ignore:nsys has crashed")
@pytest.mark.parametrize(("sent", "status"), [("SEGV", 0), ("KILL", 125)])
def test_these_tests_repeat_a_capture_whose_nsys_has_crashed_and_not_one_that_was_killed(host, sent, status):
    """The signal goes to nsys's agent, in the first try only."""
    host.run("touch first-try", "ann")
    program = f"rm ~/first-try || exit 0; sleep 1; pkill -{sent} -f -- --start-agen[t]; sleep 1"
    done, _stored = capture_in_shell(host, f"sh -c '{program}'")
    assert (done.returncode, "[capture_crashed]" in done.stderr) == (status, sent == "KILL")


@pytest.mark.parametrize("keys", [0, 2])
def test_an_nsys_that_hangs_for_good_is_given_up_by_itself_or_on_ctrl_c(host, keys):
    """A process beside the capture stops nsys again whenever it is woken."""
    freezer = f"(until [ -e done ]; do sleep 0.05; done; while {STOP_NSYS}; do :; done) >&- 2>&- &"
    ctrl_c = (
        f"(until [ -e done ]; do sleep 0.1; done; for _ in $(seq {keys}); do sleep 2; kill -INT $$; done) &"
    )
    # The program ends only when nsys is frozen, and without nsys's library, which would wait for it.
    program = "env -u LD_PRELOAD sh -c 'touch done; sleep 1'"
    line = f"rm -rf job; mkdir job; cd job; {freezer} {ctrl_c} exec gpulab-profiling capture {program}"

    done = host.run(line, "ann", check=False)

    assert (done.returncode, "had not written its recording, and was given up" in done.stderr) == (125, True)


def test_each_range_of_the_program_gives_a_report_and_the_program_runs_on(host):
    options = "--options '-c nvtx -p step -e NSYS_NVTX_PROFILER_REGISTER_ONLY=0 --capture-range-end={}'"
    headers = real_tools.nsys(CURRENT, "amd64") / "target-linux-x64/nvtx/include"
    host.put("/srv/ranges", stand_ins.compiled("ranges.c", "-ldl", f"-I{headers}"), 0o755)
    for end, reports in (
        ("repeat", ["run.1.nsys-rep", "run.2.nsys-rep"]),
        ("stop-shutdown", ["run.nsys-rep"]),
    ):
        done, stored = capture_in_shell(host, f"{options.format(end)} /srv/ranges")
        assert (done.returncode, done.stdout, stored["reports"]) == (6, "finished\n", reports)
        assert [rank["digest"]["seconds"] > 0 for rank in stored["measured"]["ranks"]] == [True] * len(
            reports
        )


def test_a_report_that_cannot_be_fetched_stays_on_the_host(host, tmp_path):
    """The program's end is awaited, and the controller's folder is deleted meanwhile."""
    program = ["sh", "-c", "touch /tmp/running; while [ -e /tmp/running ]; do sleep 0.2; done"]
    with ThreadPoolExecutor() as pool:
        capturing = pool.submit(run_capture, host, tmp_path, command=program)
        wait_until(lambda: host.run("ls /tmp/running", check=False).stdout, "the program", 90)
        shutil.rmtree(tmp_path / "captures")
        host.run("rm /tmp/running")

    [kept] = set(
        re.findall(r":(/home/admin/gpulab-profiling-kept-\w+/report.nsys-rep)", capturing.result().output)
    )
    host.run(f"nsys export --type sqlite -o {kept}.sqlite {kept} && rm -r gpulab-profiling-kept-*", "admin")
    assert capturing.result().exit_code == 2
