"""No transaction may install, change or remove a GPU driver."""

import pytest

from plugins.module_utils._common.errors import DriverAtRisk, Failure
from plugins.module_utils._provisioner.packages import driver_guard
from plugins.module_utils._provisioner.packages.manager import Change

KERNEL_SIDE = [
    *("nvidia-driver", "nvidia-driver:amd64", "nvidia-kernel-dkms", "nvidia-open-kernel-dkms"),
    *("nvidia-tesla-470-driver", "nvidia-tesla-kernel-dkms", "nvidia-kernel-open-dkms"),
    *("nvidia-driver-580", "nvidia-driver-535-server-open", "nvidia-dkms-580", "nvidia-kernel-source-580"),
    *(
        "nvidia-headless-580",
        "linux-modules-nvidia-580-generic",
        "cuda-drivers",
        "nvidia-open",
        "nvidia-open-580",
    ),
    *(
        "kmod-nvidia-latest-dkms",
        "akmod-nvidia",
        "nvidia-open-driver-G06-signed-kmp-default",
        "nvidia-l4t-core",
    ),
]
USER_SIDE = [
    *("libcuda1", "libcuda1:i386", "libnvidia-ml1", "libnvidia-ptxjitcompiler1", "nvidia-alternative"),
    *("glx-alternative-nvidia", "nvidia-support", "nvidia-installer-cleanup", "libnvidia-compute-580"),
    *("nvidia-utils-580", "nvidia-driver-cuda-libs", "nvidia-compute-G06", "nvidia-fabricmanager-580"),
]
OTHERS = [
    *("nsight-systems-cli-2025.3.1", "nsight-systems-target", "libc6:armhf", "libglib2.0-0", "libcupti12"),
    *(
        "libcudart12",
        "nvidia-cuda-gdb",
        "nvidia-container-toolkit",
        "libnvidia-container1",
        "nvidia-opencl-dev",
    ),
    *("nvidia-nsight-systems", "cuda-driver-dev-12-4"),
]


def added(name):
    return Change(name, None, "2")


@pytest.mark.parametrize("name", KERNEL_SIDE)
def test_a_driver_is_never_installed(name):
    with pytest.raises(DriverAtRisk, match=name):
        driver_guard.check([added("nsight-systems"), added(name)], has_driver=False)


@pytest.mark.parametrize("name", USER_SIDE)
def test_its_libraries_may_come_only_to_a_host_without_one(name):
    assert driver_guard.check([added("nsight-systems"), added(name)], has_driver=False) == [name]
    with pytest.raises(DriverAtRisk, match=name):
        driver_guard.check([added(name)], has_driver=True)


@pytest.mark.parametrize("has_driver", [False, True])
@pytest.mark.parametrize("after", ["2", "0", None], ids=["upgraded", "downgraded", "removed"])
def test_a_library_that_is_there_is_never_changed(after, has_driver):
    with pytest.raises(DriverAtRisk, match="libcuda1"):
        driver_guard.check([Change("libcuda1", "1", after)], has_driver=has_driver)


@pytest.mark.parametrize("name", OTHERS)
def test_other_packages_may_be_added_and_upgraded(name):
    assert driver_guard.check([added(name), Change(name, "1", "2")], has_driver=True) == []


def test_nothing_at_all_is_removed():
    with pytest.raises(Failure, match="would remove vim"):
        driver_guard.check([added("nsight-systems"), Change("vim", "1", None)], has_driver=False)


@pytest.mark.parametrize(
    ("marks", "package", "expected"),
    [([], "libcuda1", False), ([], "nvidia-kernel-dkms", True), (["/usr/bin/nvidia-uninstall"], "vim", True)],
)
def test_a_driver_counts_loaded_or_not_but_libcuda_alone_is_none(monkeypatch, marks, package, expected):
    monkeypatch.setattr(driver_guard.gpu, "driver_marks", lambda: marks)
    monkeypatch.setattr(driver_guard.installed_packages, "packages", lambda _manager: {package: None})
    assert driver_guard.host_has_driver() == expected
