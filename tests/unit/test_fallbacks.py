"""The distribution's packages and the nsys inside Nsight Compute serve only until something better can."""

import pytest

from plugins.plugin_utils._common import findings

from . import hosts
from .hosts import copy, distribution_copy, gpu, installed, make
from .shop import Shop, choose, cli, distributions, offer
from .support import ids

DOWN = {"error": "Connection refused", "cause": "source_unavailable"}
CURRENT = [cli("2026.5.1")]
H100 = gpu("9.0", driver="580.178.04")
DEBIANS = installed(distribution_copy(), command="/usr/bin/nsys")
IN_NCU = copy(
    "2025.3.2",
    path="/opt/nvidia/nsight-compute/2025.3.1/host/target-linux-x64/nsys",
    origin="nsight_compute",
    package="nsight-compute-2025.3.1",
    cuptis=["12.9", "13.0"],
)
# What Ubuntu 24.04 has in multiverse, which is on from the start, and what NVIDIA has.
MULTIVERSE = [
    distributions(),
    offer("nsight-compute", "2022.4.1.6~12.0.1-4build4"),
    *(offer(name, "12.0.140~12.0.1-4build4") for name in ("nvidia-cuda-gdb", "nvidia-cuda-toolkit")),
]
NVIDIAS = {
    "devtools": [*CURRENT, offer("nsight-compute-2026.1.1", "2026.1.1.2-1")],
    "cuda": [offer(f"cuda-{part}-13-{n}", f"13.{n}.85-1") for part in ("gdb", "sanitizer") for n in (0, 2)],
}


def evidence(choice, finding_id):
    return " ".join(finding.evidence for finding in choice.findings if finding.id == finding_id)


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("nsys", "nsight-systems-cli-2026.5.1"),
        ("ncu", "nsight-compute-2026.1.1"),
        ("cuda_gdb", "cuda-gdb-13-0"),
        ("compute_sanitizer", "cuda-sanitizer-13-0"),
    ],
)
def test_stock_ubuntu_gets_nvidias_release_for_its_driver_and_not_multiverses(tool, expected):
    choice = choose(make("ubuntu2404", H100), tool, host=MULTIVERSE, **NVIDIAS)
    assert (choice.offer["name"], choice.findings) == (expected, [])


@pytest.mark.parametrize("tool", ["nsys", "ncu", "cuda_gdb"])
def test_out_of_nvidias_reach_the_distributions_package_serves_and_the_finding_says_why(tool):
    choice = choose(make("ubuntu2404", H100), tool, host=MULTIVERSE, devtools=DOWN, cuda=DOWN)
    assert choice.offer["spec"] in [found["spec"] for found in MULTIVERSE]
    assert "the distribution's own package" in evidence(choice, "tool_fallback")
    assert "Connection refused" in evidence(choice, "tool_fallback")


@pytest.mark.parametrize("source", ["auto", "nvidia"])
@pytest.mark.parametrize("old", [DEBIANS, installed(copy("2022.4.2"))], ids=["Debian's", "NVIDIA's"])
def test_a_host_moves_off_the_release_that_hangs(old, source):
    host = make("debian12", old, source=source)
    choice = choose(host, devtools=CURRENT, distro=[distributions()])
    assert (choice.release, choice.replaces) == ("2026.5.1", old["tools"]["nsys"]["copies"][0]["path"])


def test_until_it_can_it_keeps_that_release_and_is_warned():
    choice = choose(
        make("debian12", DEBIANS), devtools=DOWN, cuda=[cli("2021.3.3")], distro=[distributions()]
    )
    assert (choice.path, choice.offer) == (distribution_copy()["path"], None)
    assert "hangs" in evidence(choice, "tool_unreliable")


@pytest.mark.parametrize("asked", [{}, {"source": "distro"}, {"nsys_version": "2022.4"}])
@pytest.mark.parametrize("present", [{}, DEBIANS], ids=["to be installed", "installed"])
def test_a_release_that_hangs_at_random_leaves_a_host_limited_at_best(present, asked):
    choice = choose(make("debian12", present, **asked), devtools=DOWN, distro=[distributions()])
    assert (choice.release, findings.verdict(ids(choice.findings))) == ("2022.4.2", "limited")


@pytest.mark.parametrize("asked", [{"source": "distro"}, {"nsys_version": "2022.4"}])
def test_a_fallback_that_the_settings_ask_for_is_kept_without_asking_a_source(asked):
    shop = Shop(devtools=CURRENT, distro=[distributions()])
    choice = shop.chooser(make("debian12", DEBIANS, **asked)).choose()
    assert (choice.path, shop.asked) == (distribution_copy()["path"], [])
    assert "tool_fallback" not in ids(choice.findings)


def test_the_debugger_of_the_distributions_own_toolkit_is_no_fallback():
    gdb = copy("0", None, path="/usr/bin/cuda-gdb", version="12.0", origin="distribution")
    toolkit = {"cuda": {"nvcc": "/usr/bin/nvcc", "version": "12.0"}, "tools": {"cuda_gdb": {"copies": [gdb]}}}
    shop = Shop(**NVIDIAS)
    choice = shop.chooser(make("ubuntu2404", H100, toolkit), tool="cuda_gdb").choose()
    assert (choice.path, choice.findings, shop.asked) == (gdb["path"], [], [])


@pytest.mark.parametrize("in_use", [IN_NCU, None], ids=["on PATH", "off PATH"])
def test_nsight_computes_nsys_serves_when_no_source_has_a_better_one(in_use):
    host = make("ubuntu2404", H100, installed(in_use, None if in_use else IN_NCU))
    choice = choose(host, host=MULTIVERSE, devtools=DOWN)
    assert (choice.path, ids(choice.findings)) == (IN_NCU["path"], ["tool_fallback"])
    assert "inside Nsight Compute" in evidence(choice, "tool_fallback")
    assert choose(host, devtools=[cli("2025.3.2")]).offer["name"] == "nsight-systems-cli-2025.3.2"


def test_nsight_computes_nsys_without_its_importer_does_not_count():
    host = make("ubuntu2404", installed({**IN_NCU, "helper": None}))
    assert choose(host, host=[distributions()]).release == "2022.4.2"


def test_a_fallback_gives_way_to_a_newer_copy_that_is_installed_already():
    shop = Shop(devtools=CURRENT)
    host = make("debian12", hosts.installed(distribution_copy(), copy("2025.3.1"), command="/usr/bin/nsys"))
    assert (shop.chooser(host).choose().path, shop.asked) == (copy("2025.3.1")["path"], [])
