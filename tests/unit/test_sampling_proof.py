"""The sampling proof's handling of an nsys that misbehaves. Shell scripts stand in for nsys here."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from plugins.module_utils._common import shells
from plugins.module_utils._common.files import read_text
from plugins.module_utils._provisioner.proofs import hangs, sampling
from plugins.module_utils._provisioner.proofs.registry import PROOFS
from plugins.module_utils._provisioner.proofs.request import Request

from .support import CRASHES, ME

RUN_WORKLOAD = '[ "$1" = profile ] || exit; while [ "$1" != /bin/sh ]; do shift; done; "$@"'
WRITE_REPORT = "echo report >proof.nsys-rep"


@pytest.fixture(autouse=True)
def quick_and_without_start_up_files(monkeypatch):
    monkeypatch.setattr(shells, "session", lambda *_arguments: shells.Session({"PATH": os.defpath}, {}))
    monkeypatch.setattr(sampling, "WORKLOAD", "true")


def test_a_stall_is_tried_again_and_leaves_nothing(script, tmp_path):
    agent, folder = tmp_path / "agent", tmp_path / "folder"
    stall = f"pwd >{folder}; setsid sleep 600 & echo $! >{agent}; wait"
    nsys = script(f"{RUN_WORKLOAD}; if [ -e {agent} ]; then {WRITE_REPORT}; else {stall}; fi")

    measured = sampling.run(Request(ME, 120, nsys))

    assert (measured["report"], measured["stalls"]) == ("proof.nsys-rep", 1)
    assert read_text(f"/proc/{agent.read_text().strip()}/cmdline") == ""
    assert not Path(folder.read_text().strip()).exists()


@pytest.mark.parametrize(("crashes", "report"), [(0, "proof.nsys-rep"), (2, "proof.nsys-rep"), (3, None)])
@pytest.mark.parametrize("said", CRASHES, ids=["agent lost", "no endpoint"])
def test_a_crash_of_the_agent_gets_three_tries(script, tmp_path, said, crashes, report):
    tries = tmp_path / "tries"
    crash = f"printf %s {shlex.quote(said)} >&2; exit 1"
    nsys = script(f"echo >>{tries}; if [ $(wc -l <{tries}) -le {crashes} ]; then {crash}; fi; {WRITE_REPORT}")
    measured = PROOFS["nsys"].measure(Request(ME, 120, nsys))
    assert (measured["report"], measured["crashes"]) == (report, min(crashes, 2))


def test_a_hang_before_the_workload_is_a_timeout_and_no_stall(script):
    measured = sampling.run(Request(ME, 1, script("sleep 600")))
    assert (measured["report"], measured["stalls"]) == (None, 0)
    assert "no answer within 1 s" in measured["said"]


def test_a_slow_import_is_no_stall(script):
    importer = script("sleep 7", "QdstrmImporter")
    measured = sampling.run(Request(ME, 120, script(f"{RUN_WORKLOAD}; {importer}; {WRITE_REPORT}")))
    assert (measured["report"], measured["stalls"]) == ("proof.nsys-rep", 0)


def test_an_nsys_that_sleeps_before_its_workload_is_given_up_early(script, tmp_path, monkeypatch):
    monkeypatch.setattr(hangs, "IDLE_SECONDS", 1)
    shutil.copy("/bin/sleep", tmp_path / "nsys")
    measured = sampling.run(Request(ME, 600, script(f"exec {tmp_path}/nsys 600")))
    assert (measured["timed_out"], "within 600 s" in measured["said"]) == (True, False)
