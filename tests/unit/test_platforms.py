"""Platforms that are refused, GPUs that cannot be used, and GPU generations."""

import pytest

from plugins.plugin_utils._common.findings import Stop, verdict
from plugins.plugin_utils._provisioner.model import gpus
from plugins.plugin_utils._provisioner.rules import decide
from plugins.plugin_utils._provisioner.rules.platforms import systems

from . import hosts
from .hosts import ARM, CHROOT, CONTAINER, DRIVEOS, V100, driverless_gpu, jetson, machine
from .support import ids


@pytest.mark.parametrize(
    ("system", "patch", "named"),
    [
        ("debian12", machine("i386", bits=32, kernel="x86_64"), "32-bit"),
        ("debian12", machine("armhf", bits=32, kernel="aarch64"), "the kernel is aarch64"),
        ("debian13", machine("riscv64"), "riscv64"),
        ("rhel9", machine("s390x"), "s390x"),
        ("rhel8", machine("ppc64"), "ppc64"),
        ("alpine", {}, "glibc"),
        ("rhel8", {"system": {"glibc": "2.12"}}, "glibc 2.17"),
        ("ubuntu2204", {"platform": {"wsl1": True}}, "WSL 1"),
    ],
)
def test_a_platform_that_nsys_does_not_run_on_is_refused(system, patch, named):
    with pytest.raises(Stop) as stop:
        decide.admit(hosts.make(system, patch))
    assert ids(stop.value.findings) == ["platform_unsupported"]
    assert verdict(ids(stop.value.findings)) == "error"
    assert named in str(stop.value)


@pytest.mark.parametrize("patch", [ARM, hosts.POWER, DRIVEOS, hosts.WSL2, {"system": {"glibc": "2.17"}}])
def test_the_rest_are_admitted(patch):
    assert decide.admit(hosts.make("ubuntu2204", patch)) is None


def test_a_host_with_a_damaged_ledger_is_left_alone():
    with pytest.raises(Stop, match="is damaged") as stop:
        decide.admit(hosts.make("debian12", {"ledger": {"error": "ledger.json is damaged"}}))
    assert ids(stop.value.findings) == ["ledger_unreadable"]


MISMATCH = {"driver": {"smi_error": "Failed to initialize NVML: Driver/library version mismatch"}}


@pytest.mark.parametrize(
    ("patches", "remedy"),
    [
        ([driverless_gpu("0x1db4")], "Install or load the driver"),
        ([driverless_gpu("0x1db4", "nouveau")], "Install or load the driver"),
        ([V100, MISMATCH], "Reboot"),
        ([V100, {"driver": {"smi_error": "gave no answer within 15 s"}}], "Repair"),
    ],
)
def test_a_gpu_that_cannot_be_used_makes_the_host_not_ready(patches, remedy):
    found = systems.findings(hosts.make("debian12", *patches))
    assert verdict(ids(found)) == "not_ready"
    assert remedy in found[0].remedy


@pytest.mark.parametrize(
    "patches",
    [
        [V100],
        [driverless_gpu("0x1db4", "vfio-pci")],
        [driverless_gpu("0x1db4"), CONTAINER],
        [V100, MISMATCH, CHROOT],
    ],
    ids=["works", "a guest's", "not given to the container", "the builder's"],
)
def test_a_gpu_that_works_or_is_somebody_elses_is_no_fault(patches):
    assert systems.findings(hosts.make("debian12", *patches)) == []


@pytest.mark.parametrize(
    ("capability", "pci_id", "expected"),
    [
        pytest.param("3.7", "0x102d", "kepler", id="K80"),
        pytest.param("5.0", "0x174d", "maxwell", id="MX130"),
        pytest.param("5.2", "0x17fd", "maxwell", id="M40"),
        pytest.param("6.0", "0x15f8", "pascal", id="P100"),
        pytest.param("6.1", "0x1b80", "pascal", id="GTX 1080"),
        pytest.param("7.0", "0x1d81", "volta", id="TITAN V"),
        pytest.param("7.0", "0x1db4", "volta", id="V100"),
        pytest.param("7.5", "0x1eb8", "turing", id="T4"),
        pytest.param("7.5", "0x2184", "turing", id="GTX 1660"),
        pytest.param("8.0", "0x20f1", "ampere", id="A100"),
        pytest.param("8.6", "0x2503", "ampere", id="RTX 3060"),
        pytest.param("8.9", "0x2684", "ada", id="RTX 4090"),
        pytest.param("9.0", "0x2331", "hopper", id="H100"),
        pytest.param("12.0", "0x2b85", "blackwell", id="RTX 5090"),
    ],
)
def test_the_generation_is_known_with_a_driver_and_without(capability, pci_id, expected):
    assert gpus.generation(hosts.card(capability)) == expected
    assert gpus.generation(hosts.card(pci_id=pci_id)) == expected


def test_a_gpu_of_which_nothing_is_known_has_no_generation():
    assert gpus.generation(hosts.card()) is None


@pytest.mark.parametrize(
    ("soc", "capability"),
    [
        ("tegra210", "5.3"),
        ("tegra186", "6.2"),
        ("tegra194", "7.2"),
        ("tegra234", "8.7"),
        ("tegra264", "11.0"),
    ],
)
def test_a_tegras_generation_agrees_with_its_compute_capability(soc, capability):
    host = hosts.make("ubuntu2004", jetson("35.2.1", soc))
    assert host.gpu_generations == {gpus.generation(hosts.card(capability))}


def test_hosts_that_need_different_packages_get_different_bundles():
    fleet = [
        hosts.make("ubuntu2204"),
        hosts.make("ubuntu2404"),
        hosts.make("ubuntu2204", ARM),
        hosts.make("ubuntu2204", jetson("36.3.0")),
        hosts.make("ubuntu2204", jetson("36.4.3")),
        hosts.make("ubuntu2204", DRIVEOS),
        hosts.make("rhel9"),
        hosts.make("alma9"),
    ]
    assert len(set(map(systems.bundle_name, fleet))) == len(fleet)


@pytest.mark.parametrize(
    ("system", "first", "second"),
    [
        ("rhel9", {}, {"distribution": {"version": "9.6"}}),
        ("ubuntu2204", jetson("36.4.3"), jetson("36.4.7")),
        ("ubuntu2204", {}, V100),
    ],
)
def test_hosts_that_take_the_same_packages_share_a_bundle(system, first, second):
    assert systems.bundle_name(hosts.make(system, first)) == systems.bundle_name(hosts.make(system, second))


def test_a_bundles_name_is_one_file_name_whatever_the_host_calls_itself():
    host = hosts.make("debian12", {"distribution": {"id": "my/os", "version": "n/a\n"}})
    assert not {"/", "\n"} & set(systems.bundle_name(host))
