"""GPUs and their driver, from sysfs, procfs and nvidia-smi."""

import pytest

from plugins.module_utils._provisioner.readers import gpu

from .support import ME, sample

H200 = "00000000:00:06.0, 580.178.04, NVIDIA H200, 9.0"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (H200, [("0000:00:06.0", "580.178.04", "NVIDIA H200", "9.0")]),
        (
            "00000009:3B:00.0, 470.57.02, Tesla V100-PCIE-16GB\n",
            [("0009:3b:00.0", "470.57.02", "Tesla V100-PCIE-16GB", None)],
        ),
        ("00000000:01:00.0, 535.54, GRID T4-4Q, [N/A]", [("0000:01:00.0", "535.54", "GRID T4-4Q", None)]),
        (
            f"WARNING: infoROM is corrupted at gpu 0000:00:06.0\n{H200}\n{H200}",
            [("0000:00:06.0", "580.178.04", "NVIDIA H200", "9.0")] * 2,
        ),
        ("No devices were found", []),
    ],
)
def test_nvidia_smis_listing(text, expected):
    driver, cards = gpu.parse_smi(text)
    assert [(card["bus"], driver, card["name"], card["compute_capability"]) for card in cards] == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 01:15:15 UTC 2023",
            "535.104.05",
        ),
        ("NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  580.178.04  Release Build", "580.178.04"),
        ("", None),
    ],
)
def test_the_loaded_drivers_version(tree, line, expected):
    root = tree(
        {"proc/driver/nvidia/version": f"{line}\nGCC version:  gcc version 12.2.0 (Debian 12.2.0-14)\n"}
    )
    assert gpu.loaded_driver(root) == expected


def device(bus, vendor, pci_class, pci_id):
    fields = {"vendor": vendor, "class": pci_class, "device": pci_id}
    return {f"sys/bus/pci/devices/{bus}/{name}": f"{value}\n" for name, value in fields.items()}


def test_only_nvidias_display_devices_are_gpus_and_each_is_listed_once(tree):
    root = tree(
        {
            **device("0000:00:02.0", "0x8086", "0x030000", "0x3e92"),
            **device("0000:00:06.0", "0x10de", "0x030200", "0x2335"),
            **device("0000:01:00.0", "0x10de", "0x030000", "0x1b80"),
            **device("0000:01:00.1", "0x10de", "0x040300", "0x10f0"),  # its audio function
            **device("0000:05:00.0", "0x10de", "0x068000", "0x1af1"),  # an NVSwitch
            "proc/driver/nvidia/gpus/0000:00:06.0/information": sample(
                "proc-driver-nvidia-gpu-information-h200.txt"
            ),
        }
    )
    (root / "sys/bus/pci/devices/0000:00:06.0/driver").symlink_to("../../drivers/nvidia")
    on_bus = gpu.on_the_bus(root)
    assert [(found["pci_id"], found["name"], found["kernel_driver"]) for found in on_bus] == [
        ("0x2335", "NVIDIA H200", "nvidia"),
        ("0x1b80", None, None),
    ]
    merged = gpu.merge(on_bus, gpu.parse_smi(H200)[1])
    assert [(found["pci_id"], found["compute_capability"]) for found in merged] == [
        ("0x2335", "9.0"),
        ("0x1b80", None),
    ]


@pytest.fixture
def describe_with(script, monkeypatch):
    """As on WSL2, where nvidia-smi alone sees the GPU."""

    def describe(nvidia_smi):
        monkeypatch.setattr(gpu.commands, "find", lambda _name: script(nvidia_smi))
        monkeypatch.setattr(gpu.as_user, "unprivileged_account", lambda: ME)
        monkeypatch.setattr(gpu, "on_the_bus", list)
        monkeypatch.setattr(gpu, "loaded_driver", lambda: None)
        return dict(zip(("driver", "gpus"), gpu.describe(), strict=True))

    return describe


def test_an_old_driver_is_asked_again_without_the_field_that_it_refuses(describe_with):
    found = describe_with(
        """case "$1" in
        *compute_cap) echo 'Field "compute_cap" is not a valid field to query.'; exit 2;;
        *) echo '00000000:01:00.0, 450.80.02, Tesla T4';;
        esac"""
    )
    assert [card["name"] for card in found["gpus"]] == ["Tesla T4"]
    assert (found["driver"]["version"], found["driver"]["smi_error"]) == ("450.80.02", None)


def test_a_failing_nvidia_smi_is_a_fact(describe_with):
    found = describe_with("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    assert "version mismatch" in found["driver"]["smi_error"]


def test_a_hanging_nvidia_smi_is_a_fact(describe_with, monkeypatch):
    monkeypatch.setattr(gpu, "SMI_SECONDS", 0.1)
    assert "no answer" in describe_with("exec sleep 30")["driver"]["smi_error"]
