"""The doctor, on containers. The GPU and its tools are stand-ins; nsys, apt and Lmod are real."""

import tarfile

import jsonschema
import pytest

from tests.bed import Host, run_playbook, stand_ins, use_debian_excerpt, use_ubuntu_archive
from tests.bed.mirror import CURRENT, OLDER, cuda_tools, file_entry, nsys_packages
from tests.checks import errors, findings, has_samples, proofs
from tests.unit.records import SCHEMA

from .faults import FAULTS, GDB, install, take
from .support import DEVTOOLS, DOCTOR, examine, set_up


@pytest.fixture
def fleet(bed):
    kinds = {
        "tools": "ubuntu2204",
        "guest": "ubuntu2204",
        "machine": "ubuntu2204",
        "jetson": "jetpack6",
        "wsl2": "wsl2",
    }
    hosts = {name: bed.start(kind, name) for name, kind in kinds.items()}
    good_ncu = cuda_tools.nsight_compute(OLDER, replaying=True)
    bed.mirror.publish(DEVTOOLS, [*nsys_packages(CURRENT), good_ncu])
    for name, host in hosts.items():
        host.variables |= {"profiling_users": "ann", "profiling_tools": []}
        if name in ("tools", "guest", "machine"):
            stand_ins.add_gpu(host)
    install(good_ncu, GDB)(hosts["guest"])
    hosts["guest"].run(
        f"echo PATH=$PATH:/usr/local/cuda-12.9/bin:/opt/nvidia/nsight-compute/{OLDER} >/etc/profile.d/cuda.sh"
    )
    hosts["machine"].run("apt-get update && apt-get install --yes libnss-extrausers")
    use_ubuntu_archive(bed.mirror, hosts["machine"])
    settings = {
        "tools": {"tools": "ncu,cuda_gdb,compute_sanitizer,cupti"},
        "guest": {"tools": "ncu,cuda_gdb"},
        "machine": {
            "users": "ann,dora",
            "loaders": "aarch64",
            "ubuntu_ports_url": f"{bed.mirror.url}/ubuntu-ports",
        },
        "wsl2": {"tools": "nsys", "prove": "never"},
    }
    for name, own in settings.items():
        hosts[name].variables |= {f"profiling_{setting}": value for setting, value in own.items()}
    return hosts


def present(report):
    """The faults whose findings the report has."""
    return [
        name
        for name, fault in FAULTS.items()
        if fault.finding
        in [
            (found["id"], found["tool"])
            for cause in report["hosts"][fault.host]["findings"]
            for found in (cause, *cause["symptoms"])
        ]
    ]


@pytest.mark.slow
def test_each_kind_of_fault_is_found_replayed_and_gone_after_its_fix(fleet, tmp_path):
    for fault in FAULTS.values():
        take(fault.stage, fleet[fault.host])
    before = {name: host.snapshot() for name, host in fleet.items()}
    settings = {"profiling_report_dir": str(tmp_path), "profiling_error": "E: Could not get lock {{ 7 * 7 }}"}

    sick = run_playbook(*fleet.values(), playbook=DOCTOR, extra_vars=settings)

    assert (sick.exit_code, present(sick.report)) == (2, list(FAULTS))
    jsonschema.validate(sick.report, SCHEMA)
    assert "machine: explained by package_lock_held" in sick.output
    assert {name: before[name].changed_files(host.snapshot()) for name, host in fleet.items()} == {
        name: [] for name in fleet
    }
    assert not any("secret" in path.read_text() for path in tmp_path.rglob("*.*"))

    # Nothing listens at these hosts' address.
    absent = [
        Host(
            f"of-{name}",
            {
                "ansible_host": "127.0.0.1",
                "ansible_port": 9,
                "profiling_replay": f"{tmp_path}/facts/{name}.json",
            },
        )
        for name in fleet
    ]
    replayed = run_playbook(*absent, playbook=DOCTOR).report["hosts"]
    for name in fleet:
        assert replayed[f"{name} (replay)"]["findings"] == sick.report["hosts"][name]["findings"]

    for fault in FAULTS.values():
        take(fault.by_hand or "true", fleet[fault.host])
    run_playbook(*fleet.values(), extra_vars={"profiling_prove": "never"})
    cured = run_playbook(*fleet.values(), playbook=DOCTOR, extra_vars=settings)

    assert (cured.exit_code, present(cured.report)) == (0, [])
    assert "package_lock_held" in cured.report["hosts"]["machine"]["since_last_run"]["gone_findings"]


def test_a_student_without_sudo_is_told_of_the_nsys_that_lmod_gives_them(bed):
    host = bed.start("ubuntu_full")
    host.run("apt-get update && apt-get install --yes --no-install-recommends lmod")
    use_debian_excerpt(bed.mirror, host)
    set_up(host, users="ann", source="nvidia", prove="never")
    wrapper = (
        '#!/bin/sh\necho "Error: Nsight Systems 2024.6.2 hasn\'t been installed with CUDA Toolkit 12.8"\n'
    )
    host.put("/sw/cuda/bin/nsys", wrapper, 0o755)
    host.put("/sw/modules/cuda.lua", 'prepend_path("PATH", "/sw/cuda/bin")\n')
    host.variables["ansible_user"] = "ann"

    plain = examine(host)
    loaded = examine(host, shell_setup="module use /sw/modules && module load cuda")

    assert (errors(plain), has_samples(plain)) == ([], True)
    assert "sudo's PATH" in findings(plain)["not_seen"]
    assert (loaded["verdict"], errors(loaded)) == ("not_ready", ["tool_shadowed"])
    assert "/sw/cuda/bin/nsys" in findings(loaded)["tool_shadowed"]


@pytest.mark.slow
def test_case_d_driveos_takes_a_gui_from_a_file_and_needs_its_display_passed_in(bed, tmp_path):
    """The GUI is a stand-in: a program of the system's, in Nsight Graphics' layout."""
    archive = tmp_path / "NVIDIA_Nsight_Graphics_2024.2.0.24102.tar"
    with tarfile.open(archive, "w") as tar:
        for name in ("ngfx-ui", "ngfx-ui.bin"):
            tar.add("/usr/bin/true", f"pkg/host/linux-desktop-nomad-x64/{name}")
    (tmp_path / "x/X0").parent.mkdir()
    (tmp_path / "x/X0").touch()
    passed_in = [
        *("--env=DISPLAY=:0", f"--volume={tmp_path}/x:/tmp/.X11-unix"),
        *("--env=XAUTHORITY=/.Xauthority", f"--volume={tmp_path}/x/X0:/.Xauthority:ro"),
    ]
    hosts = [bed.start("driveos", "without"), bed.start("driveos", "with", podman_options=passed_in)]
    settings = {
        "profiling_tools": "graphics",
        "profiling_files": [file_entry(archive)],
        "profiling_source": "file",
    }

    report = run_playbook(*hosts, extra_vars=settings).report["hosts"]

    assert [proofs(entry) for entry in report.values()] == [{"graphics": "passed"}] * 2
    assert "--env DISPLAY" in findings(report["without"])["display_not_passed"]
    assert "display_not_passed" not in findings(report["with"])
