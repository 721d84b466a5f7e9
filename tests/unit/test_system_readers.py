"""ELF headers, os-release, and the kind of platform."""

import struct

import pytest

from plugins.module_utils._common import elf
from plugins.module_utils._provisioner.readers import (
    platform_kind,
    system,
)

from .support import sample


def header(machine, bits, order="<"):
    identity = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1]) + bytes(9)
    return identity + struct.pack(f"{order}HH", 3, machine) + bytes(44)


# e_machine values from elf.h
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        pytest.param(header(62, 64), ("x86_64", 64), id="x86_64"),
        pytest.param(header(62, 32), ("x32", 32), id="x32"),
        pytest.param(header(3, 32), ("i386", 32), id="i386"),
        pytest.param(header(183, 64), ("aarch64", 64), id="aarch64"),
        pytest.param(header(40, 32), ("armhf", 32), id="armhf"),
        pytest.param(header(21, 64), ("ppc64le", 64), id="ppc64le"),
        pytest.param(header(21, 64, ">"), ("ppc64", 64), id="ppc64"),
        pytest.param(header(22, 64, ">"), ("s390x", 64), id="s390x"),
        pytest.param(header(258, 64), ("elf-machine-258", 64), id="unknown"),
        pytest.param(header(62, 64)[:19], None, id="cut short"),
        pytest.param(b"#!/bin/sh\n# a stub that poses as a loader\n", None, id="script"),
        pytest.param(b"", None, id="empty"),
    ],
)
def test_elf(tree, content, expected):
    assert elf.identify(tree({"file": content}) / "file") == expected


@pytest.mark.parametrize("name", ["absent", "."])
def test_what_cannot_be_read_is_no_elf_file(tmp_path, name):
    assert elf.identify(tmp_path / name) is None


def test_a_loader_counts_only_when_it_is_a_real_one_of_its_architecture(tree, monkeypatch):
    root = tree({"x86_64": header(62, 64), "i386": ""})
    (root / "aarch64").symlink_to("x86_64")
    (root / "armhf").symlink_to("nowhere")
    monkeypatch.setattr(system, "LOADER_PATHS", {arch: str(root / arch) for arch in system.LOADER_PATHS})
    assert {arch: (found["present"], found["path_taken"]) for arch, found in system.loaders().items()} == {
        "x86_64": (True, True),
        "i386": (False, True),
        "aarch64": (False, True),
        "armhf": (False, True),
        "ppc64le": (False, False),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID=debian", {"ID": "debian"}),
        ('ID_LIKE="ubuntu debian"\r\n', {"ID_LIKE": "ubuntu debian"}),
        ("NAME='Pop!_OS'", {"NAME": "Pop!_OS"}),
        (r'NAME="Lab \"7\" #2"', {"NAME": 'Lab "7" #2'}),
        ("# ID=old\n\nID=a\nID=b", {"ID": "b"}),
        ('NAME="unclosed\nID=rhel\nVERSION_CODENAME=', {"ID": "rhel", "VERSION_CODENAME": ""}),
    ],
)
def test_os_release_syntax(text, expected):
    assert system.parse_os_release(text) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"etc/os-release": "ID=pop", "usr/lib/os-release": "ID=ubuntu\nVERSION_ID=22.04"}, ("pop", [], "")),
        (
            {"usr/lib/os-release": 'ID=rocky\nID_LIKE="rhel centos"\nVERSION_ID="9.4"'},
            ("rocky", ["rhel", "centos"], "9.4"),
        ),
        ({}, ("linux", [], "")),
    ],
)
def test_os_release_in_etc_alone_counts_when_it_is_there(tree, files, expected):
    found = system.distribution(tree(files))
    assert (found["id"], found["like"], found["version"]) == expected


ROOTFS = {"etc/nvidia/version-ubuntu-rootfs.txt": sample("driveos-version-ubuntu-rootfs.txt")}
DMI = "sys/class/dmi/id/product_name"


def l4t(release):
    return {"etc/nv_tegra_release": sample(f"nv_tegra_release-{release}.txt")}


def board(*compatible):
    return {"proc/device-tree/compatible": "".join(f"{name}\0" for name in compatible)}


NANO = board("nvidia,p3449-0000-b00+p3448-0000-b00", "nvidia,jetson-nano", "nvidia,tegra210")
ORIN = board("nvidia,p3737-0000+p3701-0000", "nvidia,p3701-0000", "nvidia,tegra234")
THOR = board("nvidia,p4071-0000+p3834-0008", "nvidia,p3834-0008", "nvidia,tegra264")


@pytest.mark.parametrize(
    ("arch", "files", "expected"),
    [
        ("x86_64", {}, {"kind": "generic", "container": None, "wsl2": False}),
        ("aarch64", {}, {"kind": "sbsa"}),
        ("aarch64", board("linux,dummy-virt"), {"kind": "sbsa", "soc": None}),
        ("aarch64", {**ROOTFS, DMI: "NVIDIA_DGX_Spark\n"}, {"kind": "sbsa", "driveos": None}),
        ("aarch64", {**ROOTFS, DMI: "Pro Max with GB10\n"}, {"kind": "sbsa"}),
        ("aarch64", {**NANO, **l4t("32.5.1")}, {"kind": "jetson", "l4t": "32.5.1", "soc": "tegra210"}),
        # Its BOARD field says t186ref.
        ("aarch64", {**ORIN, **l4t("35.2.1")}, {"kind": "jetson", "l4t": "35.2.1", "soc": "tegra234"}),
        ("aarch64", {**THOR, **l4t("38.2.0")}, {"kind": "jetson", "l4t": "38.2.0", "soc": "tegra264"}),
        ("aarch64", l4t("36.4.3"), {"kind": "jetson", "l4t": "36.4.3", "soc": None}),
        ("aarch64", ORIN, {"kind": "jetson", "l4t": None}),
        ("aarch64", {**ORIN, "proc/device-tree/model": "Jetson AGX Orin\0"}, {"model": "Jetson AGX Orin"}),
        ("aarch64", {**THOR, **ROOTFS, **l4t("38.2.0")}, {"kind": "driveos", "driveos": "7.0.5.0-43328940"}),
        (
            "aarch64",
            {**ROOTFS, "etc/driveos-release": 'VERSION_ID="7.2.1"'},
            {"kind": "driveos", "driveos": "7.2.1"},
        ),
        ("aarch64", {"etc/nvidia/rootfilesystem-manifest/a": ""}, {"kind": "driveos"}),
        ("x86_64", {".dockerenv": ""}, {"kind": "generic", "container": "docker"}),
        ("x86_64", {"run/.containerenv": ""}, {"container": "podman"}),
        ("x86_64", {"proc/1/environ": "A=1\0container=lxc\0"}, {"container": "lxc"}),
        ("x86_64", {"proc/1/environ": "my_container=x\0"}, {"container": None}),
        ("x86_64", {"proc/1/environ": "KUBERNETES_SERVICE_HOST=a\0"}, {"container": "kubernetes"}),
        ("x86_64", {"run/systemd/container": "systemd-nspawn\n"}, {"container": "systemd-nspawn"}),
        (
            "x86_64",
            {"run/systemd/container": "wsl\n", "run/WSL/1_interop": ""},
            {"container": None, "wsl2": True},
        ),
    ],
)
def test_the_kind_of_platform(tree, arch, files, expected):
    found = platform_kind.describe(arch, "6.8.0", tree(files))
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("kernel", "wsl1", "wsl2"),
    [
        ("5.15.90.1-microsoft-standard-WSL2", False, True),
        ("4.19.128-microsoft-standard", False, True),
        ("4.4.0-19041-Microsoft", True, False),
        ("6.8.0-1017-azure", False, False),
    ],
)
def test_wsl_by_its_kernel(tmp_path, kernel, wsl1, wsl2):
    found = platform_kind.describe("x86_64", kernel, tmp_path)
    assert (found["wsl1"], found["wsl2"]) == (wsl1, wsl2)


def in_chroot(root):
    return platform_kind.describe("x86_64", "6.8.0", root)["chroot"]


def test_a_tree_without_proc_is_a_chroot(tmp_path):
    assert in_chroot(tmp_path)


@pytest.mark.parametrize(("inits_root", "expected"), [(".", False), ("..", True)])
def test_a_chroot_is_a_root_other_than_inits(tree, inits_root, expected):
    root = tree({"proc/self/mountinfo": "", "proc/1/environ": ""})
    (root / "proc/1/root").symlink_to(root / inits_root)
    assert in_chroot(root) == expected


@pytest.mark.parametrize(("mount_point", "expected"), [("/", False), ("/proc", True)])
def test_without_root_a_chroot_shows_in_the_mount_table(tree, mount_point, expected):
    assert (
        in_chroot(tree({"proc/self/mountinfo": f"22 1 8:1 / {mount_point} rw - ext4 /dev/sda1 rw\n"}))
        == expected
    )
