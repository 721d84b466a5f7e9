"""Reading modprobe's files, and deciding who gets the GPU's counters."""

import os
from dataclasses import replace

import pytest

from plugins.module_utils._provisioner.readers import counters as reader
from plugins.plugin_utils._common.findings import Stop, verdict
from plugins.plugin_utils._provisioner.rules.roles import (
    debug_access,
    gpu_counters,
)

from . import hosts
from .support import ids, sample

OPTION = reader.OPTION
NODE = {"path": "/dev/nvidia-caps/nvidia-cap4324", "group": "root", "mode": 0o400}
WRITTEN = {"option_file": reader.option_file(["nvidia"], 0), "changed_since_boot": True}
GRANTED = {
    "grant_node": {**NODE, "group": gpu_counters.GROUP, "mode": 0o440},
    "grant_files": reader.grant_files(gpu_counters.GROUP),
    "grant_enabled": True,
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["updates/dkms/nvidia-current.ko", "updates/dkms/nvidia-current-uvm.ko"], ["nvidia-current"]),
        (["updates/dkms/nvidia-tesla-470.ko.xz"], ["nvidia-tesla-470"]),
        (["updates/dkms/nvidia-current-open.ko"], ["nvidia-current-open"]),
        (["kernel/nvidia-535/nvidia.ko.zst", "kernel/nvidia-535/nvidia-drm.ko.zst"], ["nvidia"]),
        (["kernel/drivers/i2c/i2c-nvidia-gpu.ko", "kernel/drivers/video/nvidiafb.ko"], ["nvidia"]),
    ],
)
def test_the_modules_real_name(tree, files, expected):
    root = tree({"lib/modules/6.1/modules.dep": "".join(f"{file}: kernel/drm.ko\n" for file in files)})
    assert reader.module_names(root) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"options nvidia-current {OPTION}=0\n", [(0, True)]),
        (f'  options\tnvidia_current "{OPTION}=0x1"', [(1, True)]),
        (f"options nvidia-current NVreg_Other=1 \\\n  {OPTION}=0\r\n", [(0, True)]),
        (f"options nvidia {OPTION}=0\n", [(0, False)]),
        (f"#options nvidia-current {OPTION}=0\n", []),
    ],
)
def test_options_as_people_write_them(tree, text, expected):
    found = reader.assignments(["nvidia-current"], tree({"etc/modprobe.d/a.conf": text}))
    assert [(entry["value"], entry["effective"]) for entry in found] == expected


def test_files_apply_by_name_and_the_command_line_last(tree):
    line = f"options nvidia {OPTION}=1\n"
    names = (
        "etc/modprobe.d/b.conf",
        "lib/modprobe.d/b.conf",
        "lib/modprobe.d/a.conf",
        "etc/modprobe.d/c.txt",
    )
    root = tree({**dict.fromkeys(names, line), "proc/cmdline": f"quiet nvidia.{OPTION}=0\n"})
    files = [entry["file"] for entry in reader.assignments(["nvidia"], root)]
    assert files == ["/lib/modprobe.d/a.conf", "/etc/modprobe.d/b.conf", "/proc/cmdline"]


def test_the_live_state_and_an_initramfs_that_is_older_than_the_option(tree):
    root = tree(
        {
            "proc/driver/nvidia/params": sample("proc-driver-nvidia-params.txt"),
            reader.CAPABILITY[1:]: sample("proc-capabilities-profiler-device.txt"),
            "proc/stat": "btime 2000\n",
            reader.OPTION_FILE[1:]: "",
            "lib/modules/6.1/modules.dep": "",
            "boot/initrd.img-6.1": "",
            "boot/vmlinuz-6.1": "",
        }
    )
    os.utime(root / "boot/initrd.img-6.1", (1000, 1000))
    found = reader.describe(root)
    assert (found["admin_only"], found["grant_node"]["path"]) == (1, NODE["path"])
    assert (found["stale_initramfs"], found["changed_since_boot"]) == (["initrd.img-6.1"], True)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["boot/initrd.img-6", "lib/modules/6/modules.dep", "boot/vmlinuz-6"], ["initrd.img-6"]),
        (["boot/initramfs-6.img", "lib/modules/6/modules.dep", "lib/modules/6/vmlinuz"], ["initramfs-6.img"]),
        (["boot/initrd-6", "lib/modules/6/modules.dep", "boot/Image-6"], ["initrd-6"]),
        (["boot/initrd.img-6", "lib/modules/6/modules.dep"], []),
        (["boot/initramfs-6.img", "lib/modules/6/extra/nvidia.ko", "boot/vmlinuz-6"], []),
    ],
)
def test_only_an_initramfs_that_can_boot_is_stale(tree, files, expected):
    root = tree(dict.fromkeys([*files, reader.OPTION_FILE[1:]], ""))
    os.utime(root / files[0], (1000, 1000))
    assert reader.describe(root)["stale_initramfs"] == expected


def make(wanted, state=None, *patches, **settings):
    found = {"counters": {"admin_only": 1, **(state or {})}}
    return hosts.make("ubuntu2204", hosts.gpu("8.0"), found, *patches, gpu_counters=wanted, **settings)


def sets(file, value):
    return {"assignments": [{"file": file, "module": "nvidia", "value": value, "effective": True}]}


@pytest.mark.parametrize(
    ("wanted", "state", "steps", "findings"),
    [
        ("unchanged", {}, [], []),
        ("admin", {}, [], []),
        ("everyone", {}, ["options"], ["counters_unset", "counters_await_reboot"]),
        ("everyone", WRITTEN, [], ["counters_await_reboot"]),
        ("everyone", {**WRITTEN, "admin_only": 0}, [], []),
        ("everyone", {**WRITTEN, "admin_only": None}, [], []),
        ("everyone", {**WRITTEN, "admin_only": 0, "stale_initramfs": ["x"]}, ["options"], ["counters_unset"]),
        (
            "everyone",
            {**WRITTEN, "admin_only": 0, "modules": ["nvidia-current"]},
            ["options"],
            ["counters_unset"],
        ),
        ("everyone", {"admin_only": 0, **sets("/etc/modprobe.d/site.conf", 0)}, [], []),
        ("everyone", {**WRITTEN, **sets("/etc/modprobe.d/zzz.conf", 1)}, [], ["counters_unset"]),
        ("everyone", {**WRITTEN, **sets("/proc/cmdline", 1)}, [], ["counters_unset"]),
        ("admin", {**WRITTEN, "admin_only": 0}, ["options"], ["counters_unset", "counters_await_reboot"]),
        ("users", {"grant_node": NODE}, ["grants"], ["counters_unset"]),
        ("users", GRANTED, [], []),
        ("users", {**GRANTED, "grant_node": NODE}, ["grants"], ["counters_unset"]),
        ("admin", GRANTED, ["grants"], ["counters_unset"]),
    ],
)
def test_what_is_planned_and_said(wanted, state, steps, findings):
    outcome = gpu_counters.decide(make(wanted, state))
    assert (list(outcome.plan), ids(outcome.findings)) == (steps, findings)


def test_users_on_an_older_driver_is_refused_and_not_widened():
    with pytest.raises(Stop, match=r"535\.104\.05 cannot") as stop:
        gpu_counters.decide(make("users"))
    assert verdict(ids(stop.value.findings)) == "error"


def test_a_grant_puts_the_users_in_its_group():
    plan = debug_access.decide(make("users", {"grant_node": NODE}), ["gpu_counters"]).plan
    assert plan["groups"] == [{"name": gpu_counters.GROUP, "members": ["ann"]}]


@pytest.mark.parametrize("wanted", ["everyone", "users"])
@pytest.mark.parametrize(
    ("patch", "words"),
    [
        (hosts.WSL2, "Control Panel"),
        (hosts.jetson("36.4.3"), "sudo"),
        (hosts.DRIVEOS, "sudo"),
        ({"counters": {"nvgpu": True}}, "sudo"),
        (hosts.CONTAINER, "container's host"),
    ],
)
def test_no_option_is_written_where_it_would_do_nothing(wanted, patch, words):
    outcome = gpu_counters.decide(make(wanted, {}, patch))
    assert outcome.plan == {}
    assert words in outcome.findings[0].remedy


@pytest.mark.parametrize(("soc", "nvgpu"), [("tegra234", True), ("tegra264", False)], ids=["Orin", "Thor"])
def test_jetpack_7_takes_the_option(soc, nvgpu):
    board = hosts.jetson("39.2.0", soc)
    assert gpu_counters.decide(make("everyone", {"nvgpu": nvgpu}, board)).plan == {
        "options": [{"admin_only": False}]
    }
    with pytest.raises(Stop, match="This Tegra's driver cannot"):
        gpu_counters.decide(make("users", {"nvgpu": nvgpu}, board))


def test_an_image_gets_the_option_whatever_its_builder_has_and_no_reboot():
    outcome = gpu_counters.decide(make("everyone", sets("/proc/cmdline", 0), hosts.CHROOT, reboot=True))
    assert list(outcome.plan) == ["options"]


@pytest.mark.parametrize(
    ("reboot", "slurm", "state", "reboots"),
    [
        (False, None, {}, False),
        (True, None, {}, True),
        (True, {"state": "drained"}, {}, True),
        (True, {"state": "drained*"}, {}, True),
        (True, {"state": "draining"}, {}, False),
        (True, {"state": "idle"}, {}, False),
        (True, {"state": None}, {}, False),
        (True, None, {"changed_since_boot": False}, False),  # the last reboot did not help
    ],
)
def test_who_is_rebooted(reboot, slurm, state, reboots):
    host = make("everyone", {**WRITTEN, **state}, {"slurm": slurm}, reboot=reboot)
    assert ("reboots" in gpu_counters.decide(host).plan) == reboots
    assert (
        "reboots" not in gpu_counters.decide(replace(host, facts={**host.facts, "is_controller": True})).plan
    )


def test_a_kubernetes_node_is_never_rebooted():
    outcome = gpu_counters.decide(make("everyone", WRITTEN, {"processes": {"kubelet": True}}, reboot=True))
    assert "reboots" not in outcome.plan
    assert "Kubernetes" in outcome.findings[-1].remedy
