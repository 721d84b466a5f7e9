"""A proof that passes on a later try says so. Shell scripts and canned results stand in for the tools."""

import os
import shlex

import pytest

from plugins.module_utils._common import limits, shells
from plugins.module_utils._provisioner.proofs import crashes, gpu_choice
from plugins.module_utils._provisioner.proofs import registry as runners
from plugins.module_utils._provisioner.proofs.request import Request
from plugins.plugin_utils._provisioner.report import summary
from plugins.plugin_utils._provisioner.rules.proofs import definitions

from .hosts import measured
from .records import entry
from .support import CRASHES, ME, sample


def line_of(*proofs):
    """The host's line for proofs that are given as (name, measurements)."""
    entries = []
    for name, found in proofs:
        tool, _at, user = name.partition("@")
        proof = definitions.main_proof(tool)
        status = "passed" if proof.holds(found) else "failed"
        described = {"status": status, "result": proof.describe(found), "users": [user or "ann"]}
        entries.append(
            {"name": name, "tool": tool, "reused": False, "release": "2025.3.1"} | found | described
        )
    return summary.render({"ws1": entry(proofs=entries)}).splitlines()[2]


def test_a_failure_with_no_known_reason_is_on_the_hosts_line(script, tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_choice, "list_gpus", lambda: gpu_choice.parse("GPU-a, Off, 0", ""))
    monkeypatch.setattr(gpu_choice, "has_mig", lambda: False)
    said = shlex.quote(sample("h100-ncu-2025.3.1.txt"))
    ncu = script(f"mkdir {tmp_path}/tried 2>/dev/null && exit 1; printf %s {said}")
    request = Request(ME, 120, ncu, session=shells.Session({"PATH": os.defpath}, limits.usual()))

    first, second = (line_of(("ncu", runners.prove("ncu", request))) for _run in range(2))

    assert first.endswith("ncu 2025.3.1 passed after it failed once")
    assert second.endswith("ncu 2025.3.1 passed")


@pytest.mark.parametrize(
    ("proofs", "end"),
    [
        ([("nsys", measured(crashes=1))], "stacks 59 deep after it failed once"),
        ([("nsys", measured(stalls=1))], "stacks 59 deep after it failed once"),
        ([("nsys", measured(deep_samples=0, crashes=2))], "without call stacks after it failed 2 times"),
        ([("nsys", measured()), ("nsys@bob", measured(crashes=1))], "works after it failed once for bob"),
        ([("nsys", measured(crashes=0, stalls=0))], "stacks 59 deep"),
        ([("nsys", measured(0, 0, report=None, crashes=2))], "no report"),
    ],
)
def test_the_line_counts_the_failures_before_a_result(proofs, end):
    assert line_of(*proofs).endswith(end)


def test_a_stall_is_not_forgotten_after_a_crash():
    tries = iter([measured(0, 0, report=None, said=CRASHES[0], stalls=1), measured(stalls=0)])
    found = crashes.retry_after_crash(lambda _request: next(tries), Request(ME, 120))
    assert line_of(("nsys", found)).endswith("after it failed 2 times")
