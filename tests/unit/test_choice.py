"""Which release a host gets, and the reason that is given."""

import pytest

from plugins.plugin_utils._common.findings import Stop, verdict
from plugins.plugin_utils._common.release import Release
from plugins.plugin_utils._provisioner.rules.releases import fleet

from . import hosts
from .hosts import ARM, CHROOT, DRIVEOS, V100, XAVIER_NX, copy, gpu, installed, jetson
from .shop import TOUCHES_DRIVER, Shop, choose, cli, distributions, full, offer
from .support import ids

RELEASES = [cli(name) for name in ("2024.6.2", "2025.3.1", "2025.3.2", "2025.4.1", "2026.5.1", "2025.1.3")]
DEVTOOLS_ARM = "https://developer.download.nvidia.com/devtools/repos/ubuntu2204/arm64"
CUDA_SBSA = "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/sbsa"
BAD_COPY = copy("2020.5.3", "armv8")


def refusal(host, /, **stock):
    with pytest.raises(Stop) as stop:
        choose(host, **stock)
    (finding,) = stop.value.findings
    return finding


@pytest.mark.parametrize(
    ("patches", "settings", "expected"),
    [
        ([], {}, "2026.5.1"),
        ([gpu("7.5")], {}, "2026.5.1"),
        ([V100], {}, "2025.3.2"),
        ([V100], {"nsys_version": "latest"}, "2025.3.2"),
        ([gpu("6.0")], {}, "2025.3.2"),
        ([gpu("9.0", "7.0")], {}, "2025.3.2"),
        ([hosts.driverless_gpu("0x1db4")], {}, "2025.3.2"),
        ([CHROOT, V100], {}, "2026.5.1"),  # that GPU is the builder's
        ([CHROOT, gpu("9.0")], {"gpu": "volta"}, "2025.3.2"),
        ([gpu("7.5", driver="396.26")], {}, "2025.4.1"),
        ([], {"nsys_version": "2025"}, "2025.4.1"),
        ([], {"nsys_version": "2025.3"}, "2025.3.2"),
        ([], {"nsys_version": "2025.3.1"}, "2025.3.1"),
        ([], {"nsys_gui_version": "2025.3"}, "2025.3.2"),
        ([], {"nsys_gui_version": "2025.3.1"}, "2025.3.1"),
        ([], {"nsys_gui_version": "2025.2.1", "nsys_version": "latest"}, "2025.1.3"),
        ([], {"release_rules": [{"first": "2025.3.2", "reason": "ours"}]}, "2025.3.1"),
        ([], {"release_rules": [{"first": "2025.3", "last": "2026.5", "reason": "ours"}]}, "2025.1.3"),
        ([], {"release_rules": [{"first": "2026", "effect": "discourage", "reason": "ours"}]}, "2025.4.1"),
    ],
)
def test_a_bare_host_gets_the_newest_that_fits(patches, settings, expected):
    choice = choose(hosts.make("ubuntu2404", *patches, **settings), devtools=RELEASES)
    assert (choice.release, choice.offer["name"]) == (expected, f"nsight-systems-cli-{expected}")
    assert choice.findings == []


def test_releases_are_ordered_as_numbers():
    assert choose(hosts.make(), devtools=[cli("2025.9.1"), cli("2025.10.1")]).release == "2025.10.1"


def test_the_reason_names_the_source_the_limit_and_what_was_passed_over():
    reason = choose(hosts.make("ubuntu2404", V100), host=[full("2026.1.3")], devtools=RELEASES).reason
    assert "devtools/repos/ubuntu2404/amd64" in reason
    assert "Volta" in reason
    assert "the host's repositories: has 2026.1.3" in reason


def test_a_pin_does_not_get_a_v100_a_release_that_dropped_it():
    finding = refusal(hosts.make("ubuntu2404", V100, nsys_version="2026.5"), devtools=RELEASES)
    assert finding.id == "tool_unavailable"
    assert "Volta" in finding.evidence


def test_a_pin_that_the_gpu_forbids_is_explained_by_the_gpu_and_not_by_a_newer_offer():
    finding = refusal(hosts.make("ubuntu2404", V100, nsys_version="2025.4"), devtools=RELEASES)
    assert "Volta" in finding.evidence


def test_a_pin_that_nobody_offers_lists_what_there_is():
    host = hosts.make("ubuntu2404", installed(copy("2025.3.1")), nsys_version="2023.1")
    finding = refusal(host, devtools=RELEASES)
    assert "2023.1" in finding.evidence
    assert "2024.6.2" in finding.evidence


def test_auto_looks_past_the_hosts_repositories_to_nvidias_and_asks_no_other():
    shop = Shop(host=[full("2024.6.2")], devtools=RELEASES, cuda=[full("2026.6.1")])
    assert shop.chooser(hosts.make()).choose().offer["name"] == "nsight-systems-cli-2026.5.1"
    assert set(shop.asked) == {"host", "devtools"}


@pytest.mark.parametrize(("own", "source"), [(cli, "the host's repositories"), (full, "/devtools/repos/")])
def test_of_one_release_the_small_package_is_taken_and_then_the_hosts_own(own, source):
    assert source in choose(hosts.make(), host=[own("2026.5.1")], devtools=RELEASES).source


def test_latest_takes_the_newest_of_all_sources():
    host = hosts.make(nsys_version="latest")
    assert (
        choose(host, host=[full("2024.6.2")], devtools=RELEASES, cuda=[full("2026.6.1")]).release
        == "2026.6.1"
    )


def test_a_release_older_than_the_drivers_cuda_is_the_last_resort():
    host = hosts.make("debian12", gpu("9.0", driver="580.178.04"))
    assert choose(host, distro=[distributions()], devtools=RELEASES).release == "2026.5.1"
    last_resort = choose(host, distro=[distributions()])
    assert last_resort.release == "2022.4.2"
    assert "predates CUDA 13" in " ".join(finding.evidence for finding in last_resort.findings)


def test_a_working_install_is_kept_without_asking_any_source():
    shop, mine = Shop(devtools=RELEASES), copy("2024.6.2")
    choice = shop.chooser(hosts.make("ubuntu2404", installed(mine, copy("2025.3.1")))).choose()
    assert (choice.path, choice.offer, choice.replaces) == (mine["path"], None, None)
    assert shop.asked == []


@pytest.mark.parametrize(
    ("patch", "settings", "expected"),
    [
        ({}, {"nsys_version": "latest"}, "2026.5.1"),
        ({}, {"nsys_version": "2024.6"}, "2024.6.2"),
        ({}, {"nsys_gui_version": "2025.1.3"}, "2025.1.3"),
        (V100, {}, "2025.3.2"),
    ],
)
def test_a_change_of_release_up_or_down_remembers_the_old_copy(patch, settings, expected):
    old = copy("2025.4.1")
    choice = choose(hosts.make("ubuntu2404", patch, installed(old), **settings), devtools=RELEASES)
    assert (choice.release, choice.replaces) == (expected, old["path"])


def test_a_pin_switches_to_a_copy_that_is_there_already():
    new, old = copy("2026.5.1"), copy("2024.6.2")
    choice = choose(hosts.make("ubuntu2404", installed(new, old), nsys_version="2024.6"), devtools=RELEASES)
    assert (choice.path, choice.replaces, choice.offer) == (old["path"], new["path"], None)


@pytest.mark.parametrize("release", ["2026.5.1", "2026.6.1"])
def test_latest_neither_reinstalls_nor_downgrades(release):
    choice = choose(
        hosts.make("ubuntu2404", installed(copy(release)), nsys_version="latest"), devtools=RELEASES
    )
    assert (choice.release, choice.offer) == (release, None)


@pytest.mark.parametrize(
    ("wish", "expected"), [("auto", []), ("2024.6", []), ("latest", ["tool_held"]), ("2025.3", ["tool_held"])]
)
def test_a_hold_is_honoured_and_named_when_it_is_in_the_way(wish, expected):
    host = hosts.make("ubuntu2404", installed(copy("2024.6.2", held=True)), nsys_version=wish)
    choice = choose(host, devtools=RELEASES)
    assert (choice.release, choice.offer, ids(choice.findings)) == ("2024.6.2", None, expected)


@pytest.mark.parametrize(
    "unusable",
    [
        copy("2024.2.3", version=None, error="hasn't been installed with CUDA Toolkit 12.5"),
        copy("2024.2.3", origin="wrapper"),
        copy("2024.2.3", root_owned=False),
        hosts.distribution_copy(stray_helper=None),
    ],
    ids=["does not start", "a toolkit's script", "one user's", "no importer"],
)
def test_a_copy_that_cannot_serve_everybody_does_not_count(unusable):
    assert (
        choose(hosts.make("ubuntu2404", installed(None, unusable)), devtools=RELEASES).release == "2026.5.1"
    )


@pytest.mark.parametrize("good", ["2020.4.3", "2021.1.1"])
def test_case_c_the_bad_release_is_replaced(good):
    host = hosts.make("ubuntu1804", XAVIER_NX, installed(BAD_COPY))
    choice = choose(host, host=[cli("2020.5.3")], jetson=[cli("2020.5.3"), cli(good)])
    assert (choice.release, choice.replaces, choice.findings) == (good, BAD_COPY["path"], [])


def test_case_c_without_a_good_release_names_the_regression_and_the_way_out():
    choice = choose(hosts.make("ubuntu1804", XAVIER_NX, installed(BAD_COPY)), jetson=[cli("2020.5.3")])
    (finding,) = choice.findings
    assert (choice.path, verdict([finding.id])) == (BAD_COPY["path"], "limited")
    assert "regression" in finding.evidence
    assert "2021.1" in finding.remedy
    assert "profiling_files" in finding.remedy


@pytest.mark.parametrize("wish", ["auto", "latest", "2020"])
def test_case_c_the_bad_release_is_not_installed_unasked(wish):
    finding = refusal(hosts.make("ubuntu1804", XAVIER_NX, nsys_version=wish), jetson=[cli("2020.5.3")])
    assert "regression" in finding.evidence
    assert "profiling_files" in finding.remedy


@pytest.mark.parametrize("pin", ["2020.5", "2020.5.3"])
def test_case_c_a_pin_gets_the_bad_release_with_a_warning(pin):
    host = hosts.make("ubuntu1804", XAVIER_NX, nsys_version=pin)
    choice = choose(host, jetson=[cli("2020.5.3"), cli("2021.1.1")])
    assert (choice.release, ids(choice.findings)) == ("2020.5.3", ["tool_known_bad"])


def test_case_c_concerns_tegra_only():
    assert choose(hosts.make("ubuntu1804", installed(copy("2020.5.3")))).findings == []


SERVER_BUILDS = [
    cli("2026.5.1", location=DEVTOOLS_ARM),
    full("2026.1.3", location=CUDA_SBSA),
    full("2026.1.3", builds=["sbsa-armv8"]),
    distributions("2025.1.3"),
]


@pytest.mark.parametrize("server_build", SERVER_BUILDS)
@pytest.mark.parametrize("tegra", [jetson("36.4.3"), DRIVEOS], ids=["JetPack 6", "DriveOS"])
def test_tegra_never_gets_the_server_build(tegra, server_build):
    assert "build for servers" in refusal(hosts.make("ubuntu2204", tegra), host=[server_build]).evidence


@pytest.mark.parametrize("server_build", SERVER_BUILDS)
def test_from_jetpack_7_the_builds_are_one(server_build):
    host = hosts.make("ubuntu2404", jetson("38.2.0", "tegra264"))
    assert choose(host, host=[server_build]).offer["spec"] == server_build["spec"]


def test_a_server_build_on_a_jetson_is_replaced_or_else_reported():
    host = hosts.make("ubuntu2204", jetson("36.4.3"), installed(copy("2026.5.1", "sbsa-armv8")))
    assert choose(host, jetson=[full("2024.5.4")]).release == "2024.5.4"
    assert ids(choose(host).findings) == ["tool_unfit"]


def test_an_arm_server_never_gets_the_tegra_build():
    finding = refusal(hosts.make("ubuntu2204", ARM), host=[full("2024.5.4", builds=["tegra-armv8"])])
    assert "build for Tegra" in finding.evidence


@pytest.mark.parametrize(
    ("stock", "expected"),
    [
        ([offer("nsight-systems-cli", "2026.5.1.161-1"), cli("2026.5.1")], "nsight-systems-cli-2026.5.1"),
        ([offer("nsight-systems", "2026.6.1.1-1"), full("2026.5.1")], "nsight-systems-2026.5.1"),
        ([full("2026.5.1"), cli("2026.5.1"), cli("2025.3.1")], "nsight-systems-cli-2026.5.1"),
        ([offer("nsight-systems-cli", "2026.5.1.161-1")], "nsight-systems-cli"),
        ([offer("nsight-systems-target", "2023.4.4.54~12.4.1-4"), distributions()], "nsight-systems"),
        ([offer("nsight-systems", "1.0"), full("2024.6.2", location="elsewhere")], "nsight-systems-2024.6.2"),
    ],
    ids=["metapackage", "newer metapackage", "virtual", "bare only", "Debian's", "no release"],
)
def test_a_bare_name_resolves_to_a_versioned_package_where_there_is_one(stock, expected):
    assert choose(hosts.make(), host=stock).offer["name"] == expected


def test_of_one_release_the_newest_build_is_taken():
    builds = [offer("nsight-systems-2022.5.2", f"2022.5.2.{build}-1") for build in (99, 171, 120)]
    assert choose(hosts.make(), host=builds).offer["version"] == "2022.5.2.171-1"


def test_a_source_that_is_down_is_passed_over_and_named():
    down = {"error": "404 Not Found", "cause": "source_unavailable"}
    choice = choose(hosts.make(), devtools=down, cuda=[full("2026.1.3")])
    assert choice.release == "2026.1.3"
    assert "404 Not Found" in choice.reason


@pytest.mark.parametrize("cause", ["wrong_key", "bad_file"])
def test_a_wrong_key_or_file_is_never_hidden_by_another_source(cause):
    finding = refusal(hosts.make(), devtools={"error": "not ours.", "cause": cause}, cuda=[full("2026.1.3")])
    assert (finding.id, finding.evidence) == (cause, "not ours.")


def test_a_package_that_would_touch_the_driver_is_never_chosen():
    host, risky = hosts.make("debian12", V100), [distributions(simulation=TOUCHES_DRIVER)]
    assert choose(host, distro=risky, devtools=RELEASES).release == "2025.3.2"
    assert refusal(host, distro=risky).id == "driver_at_risk"


def obtainable(fleet_hosts, **stock):
    shop = Shop(**stock)
    return {name: list(map(str, shop.chooser(host).obtainable())) for name, host in fleet_hosts.items()}


@pytest.mark.parametrize(
    ("odd_one", "expected"),
    [({}, "2026.5.1"), (V100, "2025.3.2"), (installed(copy("2024.6.2", held=True)), "2024.6.2")],
)
def test_a_fleet_shares_the_newest_release_that_suits_all(odd_one, expected):
    lab = {"new": hosts.make("rhel9", gpu("9.0")), "odd": hosts.make("ubuntu2204", odd_one)}
    common = fleet.common_release(obtainable(lab, devtools=RELEASES))
    assert common == Release.of(expected)
    assert {Shop(devtools=RELEASES).chooser(host, common).choose().release for host in lab.values()} == {
        expected
    }


def test_a_fleet_with_nothing_in_common_is_told_who_can_get_what():
    lab = {"server": hosts.make(), "orin": hosts.make("ubuntu2204", jetson("36.4.3"))}
    can_get = obtainable(lab, devtools=RELEASES, jetson=[full("2024.5.4")])
    assert fleet.common_release(can_get) is None
    evidence = fleet.no_common_release(can_get).evidence
    assert "orin can get 2024.5.4" in evidence
    assert "server can get 2026.5.1" in evidence
