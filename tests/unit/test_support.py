"""What an installed tool supports comes from the tool, and the driver's CUDA from the driver."""

import shlex

import pytest

from plugins.module_utils._provisioner.readers import tool_capabilities
from plugins.plugin_utils._provisioner.model import gpus

from .hosts import card, copy, gpu, installed, make
from .shop import choose, offer
from .support import ids, sample

NCU_RELEASES = ("2025.1.1", "2025.2.1", "2025.3.1")
# Each GPU's compute capability and PCI id, and the first of those releases that lists its chip.
GPUS = {
    "H100": ("9.0", "0x2330", "2025.1.1"),
    "RTX 5090": ("12.0", "0x2b85", "2025.1.1"),
    "RTX 5060 Ti": ("12.0", "0x2d04", "2025.2.1"),
    "DGX Spark": ("12.1", "0x2e12", "2025.2.1"),
    "DGX Spark, by capability alone": ("12.1", None, "2025.2.1"),
    "B300": ("10.3", "0x3182", "2025.3.1"),
    "B300 without a driver's answer": (None, "0x3182", "2025.3.1"),
}


def driver(version, cuda, *cards):
    return {"gpus": list(cards), "driver": {**gpu(driver=version)["driver"], "cuda": cuda}}


@pytest.fixture
def listed(script):
    def chips(release):
        return tool_capabilities.chips(script(f"echo {shlex.quote(sample(f'ncu-list-chips-{release}.txt'))}"))

    return chips


def with_ncu(release, chips):
    path = f"/opt/nvidia/nsight-compute/{release}/ncu"
    found = copy(release, None, path=path, chips=chips)
    return {"tools": {"ncu": {"copies": [found], "commands": {"/usr/local/bin/ncu": path}}}}


@pytest.mark.parametrize("release", NCU_RELEASES)
@pytest.mark.parametrize("name", GPUS)
def test_the_tools_own_list_and_our_table_for_offers_agree(listed, name, release):
    capability, pci_id, first = GPUS[name]
    machine = driver("580.65.06", "13.0", card(capability, pci_id))
    newest = offer("nsight-compute-2026.1.1", "2026.1.1.2-1")

    kept = choose(make("ubuntu2404", machine, with_ncu(release, listed(release))), "ncu", devtools=[newest])
    by_table = choose(make("ubuntu2404", machine, with_ncu(release, [])), "ncu", devtools=[newest])

    assert kept.release == by_table.release == (release if release >= first else "2026.1.1")


def test_the_tools_own_list_outranks_our_table(listed):
    host = make("ubuntu2404", gpu("7.0", driver="580.65.06"), with_ncu("2025.3.1", listed("2025.2.1")))
    assert choose(host, "ncu").findings == []


def test_an_ncu_that_lacks_the_chip_and_cannot_be_replaced_is_named(listed):
    host = make("ubuntu2404", gpu("10.3", driver="580.65.06"), with_ncu("2025.1.1", listed("2025.1.1")))
    [finding] = choose(host, "ncu").findings
    assert (finding.id, "gb110" in finding.evidence) == ("tool_unfit", True)


@pytest.mark.parametrize(("more", "expected"), [([], ["tool_unfit"]), (["gz100"], [])])
def test_a_gpu_newer_than_our_tables_needs_an_ncu_with_a_chip_newer_than_them(listed, more, expected):
    ncu = with_ncu("2025.3.1", listed("2025.3.1") + more)
    assert ids(choose(make("ubuntu2404", gpu("14.0", driver="700.1"), ncu), "ncu").findings) == expected


def test_our_table_knows_every_chip_that_these_releases_list(listed):
    assert {chip for release in NCU_RELEASES for chip in listed(release)} <= gpus.KNOWN_CHIPS


@pytest.mark.parametrize(
    ("release", "cuptis", "cuda", "expected"),
    [
        ("2025.3.1", ["11.8", "12.9", "13.0"], "13.0", []),
        ("2025.3.1", ["11.8", "12.9"], "13.0", ["tool_discouraged"]),
        ("2031.1.1", ["13.9", "13.10"], "13.10", []),
        ("2031.1.1", ["13.9", "13.10"], "14.0", ["tool_discouraged"]),
    ],
)
def test_nsys_is_judged_by_the_cuptis_that_it_holds(tree, release, cuptis, cuda, expected):
    folder = tree({f"libcupti.so.{version}": "" for version in cuptis} | {"libcupti.so": ""})
    nsys = copy(release, cuptis=tool_capabilities.cuptis(str(folder / "nsys")))
    host = make("ubuntu2404", driver("580.178.04", cuda, card("9.0")), installed(nsys))
    assert ids(choose(host).findings) == expected


@pytest.mark.parametrize(
    ("version", "cuda", "expected"),
    [
        ("615.78.08", "13.4", "13.4"),
        ("700.1", "14.0", "14.0"),
        ("615.78.08", None, "15.0"),
        ("580.65", None, "13.0"),
    ],
)
def test_the_debugger_follows_the_drivers_own_word_and_else_the_table_as_far_as_it_goes(
    version, cuda, expected
):
    releases = ("13.0", "13.2", "13.4", "13.5", "14.0", "15.0")
    stock = [offer(f"cuda-gdb-{release.replace('.', '-')}", f"{release}.1-1") for release in releases]
    assert (
        choose(make("ubuntu2404", driver(version, cuda, card("9.0"))), "cuda_gdb", cuda=stock).release
        == expected
    )
