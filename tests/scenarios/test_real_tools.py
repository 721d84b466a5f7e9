"""NVIDIA's current builds, as hosts really have them. The toolkit's script for nsys is a stand-in."""

import pytest

from tests.bed import stand_ins
from tests.bed.mirror import CURRENT, OLDER, cuda_tools, file_entry, installer
from tests.bed.mirror.cuda_tools import NSYS_WRAPPER
from tests.checks import MIN_SAMPLES, capture_as, errors, findings, has_samples, proofs

from .faults import in_background, install
from .support import DEVTOOLS, entries_of, release_of, remove, set_up

pytestmark = pytest.mark.slow

TOOLKIT = "/usr/local/cuda-12.8"


def in_login_shell(host, command):
    return host.run(f"bash -lc '{command}'", "ann", check=False).stdout


def add_toolkit_script(host, release):
    host.put(f"{TOOLKIT}/bin/nsys", NSYS_WRAPPER.format(release=release, cuda="12.8"), 0o755)
    host.put("/etc/profile.d/cuda.sh", f"PATH={TOOLKIT}/bin:$PATH\n")


def test_nsight_computes_nsys_serves_until_a_source_has_a_better_one(bed, ubuntu):
    """As on NVIDIA's CUDA image, which has no other nsys and lacks a library of this one's."""
    bed.mirror.publish(DEVTOOLS, [])
    ubuntu.run("dpkg --purge libdw1")
    install(cuda_tools.nsight_compute(CURRENT, with_nsys=True))(ubuntu)
    stand_ins.add_gpu(ubuntu, "595.45.04", "13.2", "9.0")

    entry = set_up(ubuntu, prove="never")

    assert entry["tools"]["nsys"]["release"] == "2025.6.3", "its own, though it prints Nsight Compute's"
    assert "inside Nsight Compute" in findings(entry)["tool_fallback"]
    assert "tool_discouraged" not in findings(entry)
    ubuntu.run("rm /usr/local/lib/libcuda.so.1")  # the real nsys aborts on the stand-in's
    assert capture_as(ubuntu, "ann").samples >= MIN_SAMPLES

    bed.mirror.publish(DEVTOOLS)
    assert "tool_fallback" not in findings(set_up(ubuntu, prove="never", refresh_sources=True))
    assert ubuntu.run("realpath /usr/local/bin/nsys").stdout.startswith("/opt/nvidia/nsight-systems-cli/")


def test_a_toolkits_script_with_and_without_an_nsys_behind_it(new_ubuntu):
    whole, empty = hosts = [new_ubuntu(name) for name in ("whole", "empty")]
    for host in hosts:
        add_toolkit_script(host, OLDER)
    whole.put("/var/tmp/nsys.tar.gz", installer("tar.gz", OLDER))
    whole.run(
        f"cd {TOOLKIT} && tar -xf /var/tmp/nsys.tar.gz && mv nsight-systems-cli-* nsight-systems-{OLDER}"
    )
    assert "hasn't been installed" in in_login_shell(empty, "nsys --version")
    sites_files = f"cat {TOOLKIT}/bin/nsys /etc/profile.d/cuda.sh"
    before = empty.run(sites_files).stdout

    entries = entries_of(*hosts)

    for host, release in ((whole, OLDER), (empty, CURRENT)):
        entry = entries[host.name]
        assert (errors(entry), has_samples(entry)) == ([], True)
        assert "tool_shadowed" not in findings(entry)
        assert release == release_of(host)
        assert release in in_login_shell(host, "nsys --version")
    assert empty.run(sites_files).stdout == before
    assert remove(empty).startswith("Removal: 1 clean")
    assert empty.run("ls -A /opt").stdout == ""


def test_the_gpu_tools_that_fit_the_driver_install_and_start(bed):
    host = bed.start("debian12")
    stand_ins.add_gpu(host, "575.57.08", "12.9", "9.0")
    tools = {"ncu": OLDER, "cuda_gdb": "12.9", "compute_sanitizer": "12.9", "cupti": "12.9"}

    entry = set_up(host, users="ann", tools=list(tools), proof_timeout=20, fails=True)

    assert {name: tool["release"] for name, tool in entry["tools"].items()} == tools
    assert proofs(entry) == dict.fromkeys(tools, "failed"), "no real tool sees a kernel on the stand-in GPU"
    assert "gh100" in host.run("ncu --list-chips", "ann").stdout
    assert "exited with code 01" in host.run("cuda-gdb -batch -ex run /bin/false", "ann", check=False).stdout
    assert "Compute Sanitizer" in host.run("compute-sanitizer --version", "ann").stdout
    host.run("""python3 -c 'import ctypes; ctypes.CDLL("libcupti.so.12").cuptiSubscribe'""", "ann")

    # The driver's next release brings a B300, whose chip this ncu does not list.
    stand_ins.add_gpu(host, "615.78.08", "13.4", "10.3")
    assert set_up(host, tools="ncu", prove="never")["tools"]["ncu"]["release"] == CURRENT


def test_damaged_files_are_repaired_from_a_package_and_from_an_archive(bed):
    """The archive is unpacked on a host whose temporary folders run no program."""
    hosts = bed.start_all("ubuntu2204", "rhel9", "sles15", "hardened")
    hosts[3].variables["profiling_files"] = [file_entry(installer("tar.gz"))]
    settings = {"extra_vars": {"profiling_users": "ann", "profiling_prove": "never"}}
    assert [errors(entry) for entry in entries_of(*hosts, **settings).values()] == [[]] * 4
    damage = (
        "truncate --size=1M nsys",
        "rm -r ../host-*",
        "echo >>libToolsInjection64.so",
        "rm ../host-*/Qdstrm*",
    )
    checksums = "cd /opt/nvidia/*/*/ && cat target-*/nsys target-*/libToolsInjection64.so host-*/* | cksum"
    before = [host.run(checksums).stdout for host in hosts]
    for host, command in zip(hosts, damage, strict=True):
        host.run(f"cd /opt/nvidia/*/*/target-* && echo mine >config.ini && {command}")

    entries = entries_of(*hosts, **settings)

    for host, whole in zip(hosts, before, strict=True):
        entry = entries[host.name]
        assert ([change.split()[0] for change in entry["changes"]], entry["applied"]) == (["reinstall"], True)
        assert (errors(entry), host.run(checksums).stdout) == ([], whole)
        assert host.run("cat /opt/nvidia/*/*/target-*/config.ini").stdout == "mine\n"


@pytest.mark.exhaustive
def test_twenty_captures_in_a_row_on_a_busy_debian_12(bed):
    host = bed.start("debian12")
    set_up(host, users="ann")
    host.run(in_background("sh -c 'for n in $(seq $((4 * $(nproc)))); do yes >/dev/null & done; wait'"))

    captures = [capture_as(host, "ann") for _ in range(20)]

    assert [capture.samples >= MIN_SAMPLES for capture in captures] == [True] * 20
