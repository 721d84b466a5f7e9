"""The GPU tools in NVIDIA's layout. The GPU, and what the tools see on it, are stand-ins."""

from dataclasses import replace

import pytest

from tests.bed import run_playbook, stand_ins
from tests.bed.mirror import CURRENT, OLDER, Package, cuda_tools
from tests.checks import errors, findings, proofs

from .support import DEVTOOLS, set_up

pytestmark = pytest.mark.slow

TOOLS = ["ncu", "cuda_gdb", "compute_sanitizer", "cupti"]
REPOSITORIES = {
    "ubuntu2204": (DEVTOOLS, "compute/cuda/repos/ubuntu2204/x86_64"),
    "rhel9": ("devtools/repos/rhel9/x86_64", "compute/cuda/repos/rhel9/x86_64"),
}


def stock(bed, kind, **fields_of_ncu):
    devtools, cuda = REPOSITORIES[kind]
    good = replace(cuda_tools.nsight_compute(CURRENT, replaying=True), **fields_of_ncu)
    bed.mirror.publish(
        devtools, [good, cuda_tools.nsight_compute(OLDER, replaying=True, reads_counters=False)]
    )
    bed.mirror.publish(
        cuda, [part for v in ("12.9", "13.2") for part in cuda_tools.toolkit_parts(v, replaying=True)]
    )


def with_gpu(host):
    stand_ins.add_gpu(host, "595.45.04", "13.2")
    host.variables |= {"profiling_users": "ann", "profiling_tools": TOOLS}
    return host


def releases(entry):
    return [entry["tools"][name]["release"] for name in TOOLS]


def test_from_a_bare_host_through_a_busy_gpu_and_a_bad_release(bed, ubuntu):
    stock(bed, "ubuntu2204")
    host = with_gpu(ubuntu)
    before = host.snapshot()
    forecast = run_playbook(host, args=["--check"]).report["hosts"][host.name]
    assert before.changed_files(host.snapshot()) == []

    entry = set_up(host)

    assert releases(entry) == [CURRENT, "13.2", "13.2", "13.2"]
    assert proofs(entry) == dict.fromkeys(TOOLS, "passed")
    assert sorted(entry["changes"]) == sorted(forecast["changes"])
    assert "13.2" in host.run("sudo cuda-gdb --version", "admin").stdout
    assert "libtabs" not in host.run("ldconfig -p").stdout

    host.put("/run/display_active", "Enabled")
    on_display = set_up(host, prove="always")
    assert list(proofs(on_display).values()) == ["not_run", "not_run", "passed", "passed"]
    assert "profiling_proof_on_display_gpu" in findings(on_display)["proof_not_run"]
    host.run("rm /run/display_active")

    worse = set_up(host, tool_versions={"ncu": OLDER}, fails=True)
    assert errors(worse) == ["tool_trial_failed"]
    assert CURRENT in host.run("ncu --version", "ann").stdout

    host.put("/run/compute_apps", "GPU-0000\n")
    busy = set_up(host, tool_versions={"cuda_gdb": "12.9", "cupti": "12.9"}, prove="always")
    assert (busy["verdict"], set(proofs(busy).values())) == ("unproved", {"not_run"})
    assert "12.9" in host.run("cuda-gdb --version", "ann").stdout
    assert "cuda-12.9" in host.run("realpath $(ldconfig -p | grep -o '/.*libcupti.*')").stdout


def test_a_bundle_from_two_repositories_gives_dnf_only_what_the_host_lacks(bed, tmp_path):
    stock(bed, "rhel9", depends=("glib2",))
    glibc = Package("glibc", "2.34-1", provides=("/bin/sh",))  # The stand-in's base package provides both.
    bed.mirror.publish("baseos", [Package("glib2", "2.68.4-1", depends=("glibc",)), glibc])
    online, offline = (with_gpu(bed.start("rhel9", name, network=name)) for name in ("host", "none"))
    online.run("dnf install --assumeyes glib2")
    in_bundle = {"profiling_bundle_dir": str(tmp_path)}
    assert run_playbook(online, playbook="gpulab.profiling.bundle", extra_vars=in_bundle).exit_code == 0

    entry = set_up(offline, source="bundle", bundle_dir=str(tmp_path), tools=[*TOOLS, "nvvp"], fails=True)

    assert proofs(entry) == dict.fromkeys(TOOLS, "passed")
    assert {"glib2", "glibc"} & set(offline.snapshot().packages) == {"glib2"}
    assert errors(entry) == ["tool_unavailable"]
    assert "refuse Ampere" in findings(entry)["tool_unavailable"]
