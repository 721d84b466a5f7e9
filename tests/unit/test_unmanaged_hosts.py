"""The command on a host that set-up never saw. Scripts stand in for the tools."""

import os

import pytest

from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.readers import environment_modules, tools
from plugins.plugin_utils._cli import arguments, manual_remedies, tool_search
from plugins.plugin_utils._common.findings import Finding
from plugins.plugin_utils._provisioner.settings import schema


@pytest.fixture
def nsys_at(script, tmp_path, monkeypatch):
    for name in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "LMOD_CMD", "MODULES_CMD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin")
    return lambda name, release: script(f"echo NVIDIA Nsight Systems version {release}", name)


def test_the_newest_copy_that_starts_is_taken_unless_the_one_on_path_does(
    nsys_at, script, tree, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_HOME", f"{tmp_path}/cuda [13]")
    script("echo 'Error: Nsight Systems 2099.1 is not installed'; exit 1", "cuda [13]/bin/nsys")
    nsys_at("nsight-systems-2098.9.1/target-linux-x64/nsys", "2098.9.1")
    newest = nsys_at("my env/nsight-compute/2098.10/host/target-linux-x64/nsys", "2098.10.1")
    tree({".conda/environments.txt": f"{tmp_path}/gone\n\n{tmp_path}/my env\n"})
    assert tool_search.off_the_path("nsys") == (newest, f"export PATH='{os.path.dirname(newest)}':$PATH", ())
    script("exit 1", "bin/nsys")
    assert tool_search.off_the_path("nsys").path == newest
    nsys_at("bin/nsys", "2020.1")
    assert tool_search.off_the_path("nsys") is None


def test_the_toolkit_of_the_users_nvcc_is_searched(nsys_at, script, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(script("", "toolkit/bin/nvcc")))
    copy = nsys_at("toolkit/nsight-systems-2098.1/target-linux-x64/nsys", "2098.1.1")
    assert tool_search.off_the_path("nsys").path == copy


def test_only_modules_that_can_hold_a_tool_are_loaded():
    listing = "/m:\ncudnn/9\nCUDA/\nCUDA/12.4(default)\nmpi-cuda/5\ndevel/nvhpc/25.1\nnsight-systems\n"
    assert environment_modules.MODULE.findall(listing) == ["CUDA", "CUDA", "devel/nvhpc", "nsight-systems"]


@pytest.mark.parametrize(
    ("finding_id", "remedy", "expected"),
    [
        (
            "tool_missing",
            "Run set-up with ncu in profiling_tools.",
            "conda install -c conda-forge nsight-compute",
        ),
        (
            "paranoid_too_strict",
            "Run set-up, which will set it to 1.",
            "sudo sysctl kernel.perf_event_paranoid=1",
        ),
        ("capture_no_samples", "Set profiling_perf_event_paranoid to 1.", "sudo sysctl kernel.perf_event"),
        (
            "counters_closed",
            "Set profiling_gpu_counters to users. Others can watch.",
            "reboot. Others can watch.",
        ),
        (
            "proof_failed",
            "The cause is unknown. Choose with profiling_nsys_version.",
            "unknown. Another release",
        ),
        (
            "loader_missing",
            "Run set-up, which will install libc6:i386.",
            "An admin has to install libc6:i386.",
        ),
        ("step_failed", "Fix the cause, then run set-up again.", "Fix the cause."),
        ("tmp_full", "Free some space in /tmp.", "Free some space in /tmp."),
    ],
)
def test_a_remedy_needs_no_collection(finding_id, remedy, expected):
    [found] = manual_remedies.reworded([Finding(finding_id, "It fails.", remedy, tool="ncu")], {})
    assert expected in found.remedy
    assert not manual_remedies.NEEDS_THE_COLLECTION.search(found.remedy)


def test_a_broken_copy_is_cured_by_one_that_is_there_and_a_library_not_by_another_install():
    there = {"nsys": tool_search.Found("/apps/nsys", "module load nsys")}
    [broken] = manual_remedies.reworded(
        [Finding("tool_broken", "It fails.", "Run set-up.", tool="nsys")], there
    )
    lacking = Finding("tool_library_missing", "It fails.", "Run set-up.", tool="nsys", library="libdw.so.1")
    assert "`module load nsys`" in broken.remedy
    assert "install elfutils" in manual_remedies.reworded([lacking], {})[0].remedy


@pytest.mark.parametrize(
    ("record", "content"),
    [
        ("conda-meta/cuda-version-13.2-he2cc418_3.json", "{}"),
        ("version.json", '{"cuda": {"name": "CUDA SDK", "version": "13.2.1"}}'),
    ],
)
def test_a_tool_that_does_not_tell_its_cuda_release_has_its_toolkits(tree, record, content):
    assert tools.stated_version(f"{tree({record: content})}/bin/compute-sanitizer", "") == "13.2"


def test_each_conda_package_is_of_a_tool():
    assert set(manual_remedies.CONDA_PACKAGES) <= set(LAYOUTS)


def test_the_commands_defaults_are_the_playbooks():
    options = vars(arguments.parse(["capture", "true"]))
    for name in ("duration", "delay", "tool", "options", "then_end"):
        assert options[name] == schema.load_one(f"profiling_capture_{name}", {})
