"""A host that is set up costs little, and one that drifted is mended."""

from tests.bed import run_playbook

from .support import modules_run, release_of, set_up


def test_a_rerun_makes_two_calls_at_most_and_includes_no_role(bed, ubuntu):
    first = run_playbook(ubuntu, args=["-vvv"])
    assert "packages" in modules_run(first.output)
    assert "TASK [gpulab.profiling.tools :" in first.output
    requests, before = bed.mirror.requests(), ubuntu.snapshot()

    rerun = run_playbook(ubuntu, args=["-vvv"])

    assert rerun.exit_code == 0
    # A proof is repeated where it fell short, as it does in a container on a strict kernel.
    assert modules_run(rerun.output) in (["host_facts"], ["host_facts", "tool_proof"])
    assert "included:" not in rerun.output
    assert "TASK [gpulab.profiling." not in rerun.output
    assert bed.mirror.requests() == requests
    assert set(before.changed_files(ubuntu.snapshot())) <= {"/var/lib/gpulab-profiling/proofs.json"}

    ubuntu.run("gpasswd --delete ann debug; rm /usr/local/bin/nsys")
    assert len(set_up(ubuntu)["changes"]) == 2
    assert release_of(ubuntu) == "2023.4.4"
