"""What never ends costs bounded time and memory."""

import fcntl
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from plugins.module_utils._common import (
    as_user,
    commands,
    files,
    scheduler,
)
from plugins.module_utils._common.errors import Failure
from plugins.module_utils._provisioner.changes import (
    host_lock,
    user_files,
)

from .support import ME


@pytest.mark.parametrize("flood", ["yes", "yes >&2", "yes | tr -d '\\n'", "yes & exit 0"])
def test_a_program_that_prints_without_end_is_ended(script, flood):
    tracemalloc.start()
    output = commands.run([script(flood)], timeout=600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (output.status, output.problem) == (None, "printed more than 16 MiB")
    assert peak < 24 * 2**20


def test_a_daemon_that_keeps_the_output_open_is_not_waited_for(script):
    assert commands.run([script("sleep 20 & echo done")], timeout=10) == (0, "done\n", "", False, "")


def test_a_file_without_end_is_read_no_further_than_the_limit():
    assert len(files.read_text("/dev/zero")) == 16 * 2**20
    assert len(scheduler.boot_id()) == 36, "/proc/sys refuses large reads"
    with pytest.raises(Failure, match="larger than 1 MiB"):
        user_files.read(Path("/dev/zero"))


def test_a_huge_answer_from_a_users_job_is_dropped():
    (result,) = as_user.run_jobs([(ME, lambda: {"text": "x" * 9 * 2**20})], 30)
    assert result == {"error": "gave an answer of more than 8 MiB"}


def test_another_run_is_waited_for_within_a_limit(tmp_path, monkeypatch):
    path = str(tmp_path / "lock")
    monkeypatch.setattr(host_lock, "OTHER_RUN_SECONDS", 0.3)
    lock = f"f = open({path!r}, 'w'); fcntl.lockf(f, {fcntl.LOCK_EX})"
    hold = f"import fcntl; {lock}; print(); input()"
    with subprocess.Popen(
        [sys.executable, "-uc", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(Failure, match="another run"), host_lock.exclusive(path):
            pass
        other.communicate(b"\n")
    with host_lock.exclusive(path):
        assert Path(path).exists()


def test_a_reinstalled_file_changes_the_key_though_it_keeps_its_modification_time(tmp_path):
    program = tmp_path / "nsys"
    program.write_text("program")
    before, status = files.cache_key([str(program)]), program.stat()
    assert files.cache_key([str(program)]) == before
    while program.stat().st_ctime_ns == status.st_ctime_ns:  # the file system's clock is coarse
        program.write_text("program")
        os.utime(program, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert files.cache_key([str(program)]) != before
