"""On a VM, whose kernel may be changed and rebooted."""

from pathlib import Path

import pytest

from tests.bed import stand_ins, use_debian_excerpt
from tests.bed.vm import PROOF_SECONDS
from tests.checks import capture_as, errors, findings

from .support import capture_on, examine, remove, set_up

pytestmark = pytest.mark.slow

LEVEL = "/proc/sys/kernel/perf_event_paranoid"


def level(host):
    return int(host.run(f"cat {LEVEL}").stdout)


def booted_from_a_chroot(bed):
    """The packages are installed there, as that takes minutes under emulation."""
    image = bed.start("chroot")
    use_debian_excerpt(bed.mirror, image)
    # As hardening guides have it. systemd reads this through 99-sysctl.conf, after most other files.
    image.run("echo 'kernel.perf_event_paranoid = 3' >>/etc/sysctl.conf")
    builders_level = Path(LEVEL).read_text()

    built = set_up(image, users="ann", gpu="volta", proof_timeout=PROOF_SECONDS)

    assert (built["verdict"], built["platform"]["chroot"], built["applied"]) == ("unproved", True, True)
    assert "Volta" in built["tools"]["nsys"]["reason"]
    assert Path(LEVEL).read_text() == builders_level
    vm = bed.boot(image)
    vm.variables |= {"profiling_users": "ann", "profiling_gpu": "volta"}
    return vm


def test_an_image_boots_ready_and_gets_from_level_3_to_ready_and_through_a_reboot(bed, tmp_path):
    vm = booted_from_a_chroot(bed)
    booted = set_up(vm)
    assert (booted["verdict"], booted["changes"]) == ("ready", [])

    vm.run("echo 'kernel.yama.ptrace_scope = 2' >>/etc/sysctl.conf")
    vm.run("rm /etc/sysctl.d/99-zz-gpulab-profiling.conf && systemctl restart systemd-sysctl")
    strict = set_up(vm, perf_event_paranoid="unchanged", fails=True)
    assert (strict["verdict"], errors(strict), level(vm)) == ("not_ready", ["no_samples"], 3)

    vm.variables["profiling_debug_attach"] = True
    entry = set_up(vm)
    assert (entry["verdict"], entry["proofs"][0]["status"], level(vm)) == ("ready", "passed", 1)
    assert {change.split()[0] for change in entry["changes"]} == {"set", "write"}

    vm.run("rm -r /tmp/nvidia")
    vm.reboot()
    assert not set_up(vm)["proofs"][0]["reused"]
    assert vm.run("sysctl -n kernel.yama.ptrace_scope").stdout == "0\n"
    assert vm.run("stat -c '%U %a' /tmp/nvidia").stdout == "root 1777\n"
    capture = capture_as(vm, "ann", PROOF_SECONDS)
    assert level(vm) == 1
    assert capture.samples > 100
    assert capture.deepest_stack >= 5

    healthy = examine(vm)
    assert (healthy["verdict"], healthy["proofs"][0]["reused"]) == ("ready", False)
    assert {finding["severity"] for finding in healthy["findings"]} <= {"info"}

    assert_that_captures_judge_call_stacks(vm, tmp_path)

    vm.put("/etc/sysctl.d/zz-hardening.conf", "kernel/perf_event_paranoid=3\n")
    assert "/etc/sysctl.d/zz-hardening.conf" in findings(examine(vm, prove="never"))["paranoid_too_strict"]
    vm.run("systemctl restart systemd-sysctl")
    assert level(vm) == 3
    vm.run("rm /etc/sysctl.d/zz-hardening.conf && systemctl restart systemd-sysctl")

    assert remove(vm).startswith("Removal: 1 clean")
    assert (level(vm), vm.run("sysctl -n kernel.yama.ptrace_scope").stdout) == (3, "2\n")


def assert_that_captures_judge_call_stacks(vm, folder):
    flags = "-g -funwind-tables -fno-omit-frame-pointer"
    vm.put("/opt/whole", stand_ins.compiled("spin.c", "-O1", *flags.split()), 0o755)
    vm.put("/opt/bare", stand_ins.compiled("spin.c", "-O1", "-s", "-fno-asynchronous-unwind-tables"), 0o755)

    whole = capture_on(vm, folder / "whole", command="/opt/whole")
    assert whole.summary["findings"] == []
    assert whole.summary["measured"]["whole_stacks"] > 10 * whole.summary["measured"]["broken_stacks"]

    bare = findings(capture_on(vm, folder / "bare", command="/opt/bare").summary)
    assert f"Build /opt/bare with {flags}" in bare["capture_broken_stacks"]
    assert "/opt/bare" in bare["capture_no_symbols"]
