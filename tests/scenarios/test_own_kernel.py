"""On a VM, whose kernel may be changed and rebooted."""

from pathlib import Path

import pytest

from tests.bed import run_playbook, use_debian_excerpt
from tests.checks import capture_as, errors, findings

from .support import modules_run, set_up

pytestmark = pytest.mark.slow

LEVEL = "/proc/sys/kernel/perf_event_paranoid"
SLOWLY = 120


def level(host):
    return int(host.run(f"cat {LEVEL}").stdout)


def test_from_level_3_to_ready_and_through_a_reboot(bed):
    vm = bed.start("vm")
    use_debian_excerpt(bed.mirror, vm)
    vm.variables |= {"profiling_users": ["ann"], "profiling_source": "nvidia"}
    # As hardening guides have it. systemd reads this through 99-sysctl.conf, after most other files.
    vm.run("echo 'kernel.perf_event_paranoid = 3' >>/etc/sysctl.conf")
    assert level(vm) == 3

    strict = set_up(vm, perf_event_paranoid="unchanged", fails=True)
    assert (strict["verdict"], errors(strict), level(vm)) == ("not_ready", ["no_samples"], 3)

    vm.run("echo 'kernel.yama.ptrace_scope = 2' >>/etc/sysctl.conf && sysctl -p")
    entry = set_up(vm, debug_attach=True)
    assert (entry["verdict"], entry["proofs"][0]["status"], level(vm)) == ("ready", "passed", 1)

    rerun = run_playbook(vm, args=["-vvv"])
    assert (rerun.report["hosts"]["vm"]["verdict"], modules_run(rerun.output)) == ("ready", ["host_facts"])

    vm.run("rm -r /tmp/nvidia")
    vm.reboot()
    assert vm.run("sysctl -n kernel.yama.ptrace_scope").stdout == "0\n"
    assert vm.run("stat -c '%U %a' /tmp/nvidia").stdout == "root 1777\n"
    capture = capture_as(vm, "ann", SLOWLY)
    assert level(vm) == 1
    assert capture.samples > 100
    assert capture.deepest_stack >= 5

    vm.put("/etc/sysctl.d/zz-hardening.conf", "kernel/perf_event_paranoid=3\n")
    overridden = set_up(vm)
    assert (overridden["verdict"], overridden["proofs"][0]["reused"]) == ("limited", False)
    assert "/etc/sysctl.d/zz-hardening.conf" in findings(overridden)["paranoid_overridden"]
    vm.run("systemctl restart systemd-sysctl")
    assert level(vm) == 3


def test_an_image_built_in_a_chroot_boots_ready(bed):
    image = bed.start("chroot")
    use_debian_excerpt(bed.mirror, image)
    settings = {"users": ["ann"], "source": "nvidia", "gpu": "volta"}
    builders_level = Path(LEVEL).read_text()

    built = set_up(image, **settings)

    assert (built["verdict"], built["platform"]["chroot"], built["applied"]) == ("unproved", True, True)
    assert "Volta" in built["tools"]["nsys"]["reason"]
    assert Path(LEVEL).read_text() == builders_level
    booted = set_up(bed.boot(image), **settings)
    assert (booted["verdict"], booted["changes"]) == ("ready", [])
