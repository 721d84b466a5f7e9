"""A program behaves under a capture as it does without one, and no secret reaches a file. nsys is real.

test_cluster has the same comparison under srun and in containers.
"""

import base64
import os
import re
import tarfile
from io import BytesIO

import pytest

from tests import planted
from tests.checks import read_report

from ..support import capture_in_shell, capture_on
from .conftest import OLD, use
from .differences import plainly_and_captured

pytestmark = pytest.mark.xdist_group("captures")  # They share one host.

WAYS = {
    "pipe": "echo piped | {capture} {probe} <(seq 5) 3>three 15</etc/passwd | cat; (exit ${{PIPESTATUS[1]}})",
    "nohup": "nohup {capture} {probe} </dev/null & wait $!",
    "terminal": "{capture} {probe}",
    "descriptors 3 to 9 in use": "{capture} {probe} 3>three 4<&0 5<&0 6<&0 7<&0 8<&0 9<&0",
}
SHORT, LONG, SHORT_WORD, LONG_WORD = "Zq7x", os.urandom(3000).hex(), "Wk3v9", os.urandom(600).hex()
PASSWORD, NEIGHBOURS, CHILDS = "hunterhunter", "Nb4" * 5, "Ch5" * 5
PLANTED = [SHORT, LONG[:24], LONG[-24:], SHORT_WORD, LONG_WORD[-24:], PASSWORD, NEIGHBOURS, CHILDS]
SECRET_WORDS = ["--hf-token", SHORT_WORD, f"--anything={LONG_WORD}", f"https://ann:{PASSWORD}@git.example/x"]
# It tells its secrets, and hands others to a child.
LEAKY = f"""#!/bin/sh
env; echo "$COLOUR" "$@"
OWN={CHILDS} python3 -c 'sum(range(10**8))' {CHILDS} "$@"
"""
ASKS = """
import getpass, os, signal, time
signal.signal(signal.SIGWINCH, lambda *_: print("resized", flush=True))
print("got", getpass.getpass("Password: ").upper(), input("Name: ").upper(), flush=True)
try:
    while True:
        open("beat", "a").write(".")
        time.sleep(0.1)
except KeyboardInterrupt:
    raise SystemExit(5)
"""
# Plays the user at an interactive bash.
AT_A_TERMINAL = r"""
import os, pty, select, time
shell, terminal = pty.fork()
if not shell:
    os.execvp("bash", ["bash", "--norc"])
shown = ""

def type_and_await(keys, words):
    global shown
    os.write(terminal, keys.encode())
    start = len(shown)
    while words not in shown[start:]:
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 4096).decode()

type_and_await("gpulab-profiling capture --name run python3 /srv/asks.py\n", "Password: ")
type_and_await("sesame\n", "Name: ")
type_and_await("ann\n", "got SESAME ANN")
type_and_await("\x1a", "Stopped")
time.sleep(1)
beats = os.path.getsize("beat")
time.sleep(1)
assert os.path.getsize("beat") == beats, "Ctrl-Z has not stopped it"
os.write(terminal, b"fg\n")
while os.path.getsize("beat") == beats:
    time.sleep(0.1)
__import__("termios").tcsetwinsize(terminal, (20, 60))
type_and_await("", "resized")
type_and_await("\x03echo typed ahead, status $?\n", "status 5")
print(shown)
"""


@pytest.mark.parametrize(
    ("way", "release"),
    [
        ("pipe", None),
        *(pytest.param(way, None, marks=pytest.mark.slow) for way in list(WAYS)[1:]),
        pytest.param("pipe", OLD, marks=pytest.mark.slow),
    ],
)
def test_the_program_sees_and_leaves_the_same(host, way, release):
    use(host, release)
    plain, captured = plainly_and_captured(host, WAYS[way], on_terminal=way == "terminal")
    assert captured == plain
    assert "drwx------ checkpoints" in plain
    assert ("controlling terminal of 31 97, in the foreground: 1" in plain) == (way == "terminal")


@pytest.mark.slow
def test_prompts_and_the_terminals_keys_reach_the_program(host):
    host.put("/srv/asks.py", ASKS)
    host.put("/srv/user.py", AT_A_TERMINAL)
    shown = host.run("rm -rf job; mkdir job; cd job; timeout 120 python3 /srv/user.py", "ann").stdout
    assert "sesame" not in shown
    assert "Report: run.nsys-rep" in shown
    read_report(host, "ann", "job/run.nsys-rep")


@pytest.mark.slow
@pytest.mark.parametrize("release", [None, OLD])
def test_children_that_the_program_leaves_behind_run_on(host, release):
    use(host, release)
    child = "until [ -e go ]; do sleep 0.2; done; /bin/echo $? >went"
    line = f"""gpulab-profiling capture --duration 1 sh -c '({child}) >log 2>&1 &' >/dev/null"""
    shown = host.type(f"rm -rf job; mkdir job; cd job; {line}; echo status $?; sleep 1", "ann", 60)
    assert "status 0" in shown
    awaited = "touch go; until [ -s went ]; do sleep 0.2; done; cat went log"
    assert host.run(f"cd job; timeout 20 sh -c '{awaited}'", "ann").stdout == "0\n"


@pytest.mark.slow
def test_the_exit_status_is_the_programs_also_for_a_signal(host):
    ask = "import subprocess as s, sys; print(s.call(sys.argv[1:]))"
    for script, expected in (("exit 139", "139"), ("kill -SEGV $$", "-11"), ("kill -KILL 0", "-9")):
        done, stored = capture_in_shell(host, f"sh -c '{script}'", before=f"python3 -c '{ask}'")
        assert (done.stdout.strip(), stored["summary"]["seconds"] > 0) == (expected, True)


@pytest.mark.slow
def test_a_program_runs_with_its_input_and_output_closed(host):
    done, stored = capture_in_shell(host, "sh -c 'touch ran; exit 3' <&- >&-")
    assert (done.returncode, host.run("ls job/ran", "ann").stdout) == (3, "job/ran\n")
    assert stored["summary"]["seconds"] > 0


@pytest.mark.slow
def test_no_script_is_run_twice_and_no_file_is_replaced(host):
    for name in ("torchrun.sh", "srun", "docker"):
        host.put(f"/srv/{name}", '#!/bin/sh\necho "ran $*" | tee -a run.json run.html\n', 0o755)
        done, _stored = capture_in_shell(host, f"/srv/{name} x", read="run-2.json")
        assert (done.returncode, done.stdout) == (0, "ran x\n")
        assert host.run("cat job/run.json job/run.html", "ann").stdout == "ran x\n" * 2
        assert "run.json was taken meanwhile, so this capture's is run-2.json" in done.stderr


def files_of(host, folder):
    packed = base64.b64decode(host.run(f"tar -cf - {folder} | base64", "ann").stdout)
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        return {file.name: archive.extractfile(file).read() for file in archive if file.isfile()}


@pytest.mark.parametrize("release", [None, pytest.param(OLD, marks=pytest.mark.slow)])
def test_no_file_holds_a_planted_value(host, release):
    use(host, release)
    host.put("/srv/leaky", LEAKY, 0o755)
    neighbour = f"OTHER={NEIGHBOURS} sh -c 'until [ -e run.json ]; do sleep 1; done' {NEIGHBOURS} >&- 2>&- &"
    variables, command = f"COLOUR={SHORT} POEM={LONG}", f"/srv/leaky {' '.join(SECRET_WORDS)}"
    plainly = (
        f"{variables} TMPDIR=$PWD nsys profile -o ../plain -f true {command} >/dev/null 2>&1; rm -rf ./*;"
    )

    done, stored = capture_in_shell(host, command, before=f"{neighbour} {plainly} {variables}")

    assert (done.returncode, SHORT_WORD in done.stdout) == (0, True)
    [plain] = files_of(host, "plain.nsys-rep").values()
    assert planted.found_in(plain, PLANTED) == set(PLANTED), "the search finds them in nsys's own report"
    host.run("cd job; nsys export --type sqlite run.nsys-rep", "ann")
    files = files_of(host, "job")
    assert sorted(files) == ["job/run.html", "job/run.json", "job/run.nsys-rep", "job/run.sqlite"]
    assert [planted.found_in(data, PLANTED) for data in files.values()] == [set()] * 4
    assert stored["command"] == ["/srv/leaky", "--hf-token", "***", "--anything=***", "***"]
    assert stored["measured"]["samples"] > 50


@pytest.mark.slow
def test_no_file_that_the_playbook_fetches_holds_a_planted_value(host, tmp_path):
    host.put("/srv/leaky", LEAKY.replace(CHILDS, "x"), 0o755)
    environment = {"COLOUR": SHORT, "POEM": LONG}

    fetched = capture_on(host, tmp_path, command=["/srv/leaky", *SECRET_WORDS], environment=environment)

    assert planted.found_below(tmp_path, PLANTED) == {}
    assert planted.found_in(fetched.run.output.encode(), PLANTED) == set()
    assert re.search(r"(?m)^COLOUR=\*\*\*$", fetched.log)
