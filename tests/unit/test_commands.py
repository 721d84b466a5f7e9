"""A program or a job that hangs or crashes becomes an answer, and never stalls the module."""

import os
import pwd
import signal
import time
from pathlib import Path

import pytest

from plugins.module_utils._common import as_user, commands
from plugins.module_utils._common.errors import (
    Failure,
    without_credentials,
)

from .support import ME


@pytest.mark.parametrize(
    ("body", "status", "problem"),
    [
        ("echo progress; echo cause >&2; exit 3", 3, "cause"),
        ("echo cause; exit 1", 1, "cause"),
        ("exit 4", 4, "exited with status 4 and said nothing"),
        ("echo oops >&2; kill -KILL $$", -9, "crashed with signal 9 oops"),
        (r"printf 'caf\351'; exit 1", 1, "caf\ufffd"),
        ("read answer || echo no input", 0, "no input"),
    ],
)
def test_a_programs_end_is_put_in_its_own_words(script, body, status, problem):
    output = commands.run([script(body)])
    assert (output.status, output.problem) == (status, problem)


@pytest.mark.parametrize(("name", "why"), [("absent", "No such file"), ("text", "Permission denied")])
def test_a_program_that_cannot_start(tree, name, why):
    output = commands.run([str(tree({"text": ""}) / name)])
    assert output.status is None
    assert why in output.problem


def has_ended(pid):
    for _attempt in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False


def test_a_program_that_hangs_is_ended_with_its_children(script, tmp_path):
    output = commands.run([script(f"trap '' TERM; sleep 60 & echo $! > {tmp_path}/pid; wait")], timeout=1)
    assert (output.status, output.problem) == (None, "gave no answer within 1 s")
    assert has_ended(int((tmp_path / "pid").read_text()))


def test_a_flood_of_output_is_cut_to_its_last_words(script):
    problem = commands.run([script("seq 50000 >&2; exit 1")]).problem
    assert problem.endswith("49999 50000")
    assert len(problem) < 2000


def test_the_callers_path_and_language_are_not_used(script, tmp_path, monkeypatch):
    script("echo impostor", name="printenv")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert commands.output_of(["printenv", "LC_ALL"]) == "C\n"


def test_a_program_that_must_succeed_fails_by_name(script):
    with pytest.raises(Failure, match=r"^dpkg: locked$"):
        commands.output_of([script("echo locked >&2; exit 2", name="dpkg")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "at https://ann:p@ss@a.example/x and http://token@b.example",
            "at https://a.example/x and http://b.example",
        ),
        ("https://a.example/pkg@1 by ann@lab.example", "https://a.example/pkg@1 by ann@lab.example"),
    ],
)
def test_credentials_are_dropped_from_messages(text, expected):
    assert without_credentials(text) == expected


def run_as_me(*works, timeout=30):
    return as_user.run_jobs([(ME, work) for work in works], timeout)


def test_results_come_back_whole_and_in_order():
    results = [{"number": number, "text": "é" * 30_000} for number in range(as_user.JOBS_AT_ONCE + 1)]
    assert run_as_me(*(result.copy for result in results)) == results


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: os._exit(1), "died"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "died"),
    ],
    ids=["raises", "exits", "is killed"],
)
def test_a_job_that_fails_spoils_no_other(work, error):
    failed, fine = run_as_me(work, lambda: {"fine": True})
    assert error in failed["error"]
    assert fine == {"fine": True}


def test_jobs_that_hang_share_one_time_limit_and_spoil_no_other():
    started = time.monotonic()
    *hung, fine = run_as_me(*[lambda: time.sleep(60)] * 6, lambda: {"fine": True}, timeout=1)
    assert hung == [{"error": "gave no answer within 1 s", "timed_out": True}] * 6
    assert fine == {"fine": True}
    assert time.monotonic() - started < 5


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_a_job_keeps_none_of_roots_rights():
    nobody = pwd.getpwnam("nobody")

    def identity():
        return {"uids": os.getresuid(), "gids": os.getresgid(), "groups": os.getgroups()}

    (found,) = as_user.run_jobs([(nobody, identity)], 30)
    assert (found["uids"], found["gids"]) == ([nobody.pw_uid] * 3, [nobody.pw_gid] * 3)
    assert 0 not in found["groups"]
