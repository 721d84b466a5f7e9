"""Each platform's sources, URLs and keys, as NVIDIA publishes them, and the package that it ends with."""

import pytest

from plugins.plugin_utils._provisioner.rules.platforms import (
    sources,
    systems,
)

from . import hosts
from .hosts import ARM, CHROOT, CONTAINER, DRIVEOS, POWER, SPARK, WSL2, jetson
from .shop import choose, cli, distributions, full, name_of, offer
from .support import ids

NVIDIA = "https://developer.download.nvidia.com"
JETSON = "https://repo.download.nvidia.com/jetson"
FINGERPRINTS = {
    "nvidia.pub": "AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80",
    "3bf863cc.pub": "EB693B3035CD5710E231E123A4B469963BF863CC",
    "8793F200.pub": "02182E60104FCDC26EAE1B8597A5D4CB8793F200",
    "60DF8A40.pub": "14BAFBC7562AD710CA04E69905FBB6DA60DF8A40",
    "D42D0685.pub": "610C7B14E068A878070DA4E99CD0A493D42D0685",
    "CDF6BA43.pub": "327FC5D76A76DC2099AEF71F7ABC4241CDF6BA43",
    "3A8B5622.pub": "CF65941A859D4B4E6870F188736A284B3A8B5622",
}
X86 = {}


def flat(url, key):
    return (url, None, [], f"{url}/{key}", [FINGERPRINTS[key]])


def devtools(folder):
    return flat(f"{NVIDIA}/devtools/repos/{folder}", "nvidia.pub")


def cuda(folder, key="3bf863cc.pub"):
    return flat(f"{NVIDIA}/compute/cuda/repos/{folder}", key)


def cuda_rpm(folder):
    return cuda(folder, "D42D0685.pub")


def l4t(suite):
    key = ["3C6D1FF3100C8C3ABB0869C0E6543461A9996195"]
    return (f"{JETSON}/common", suite, ["main"], f"{JETSON}/jetson-ota-public.asc", key)


def ubuntu(release, key="3bf863cc.pub"):
    return [devtools(f"ubuntu{release}/amd64"), cuda(f"ubuntu{release}/x86_64", key), "distro"]


def debian(release, borrowed, key="3bf863cc.pub"):
    return [devtools(f"ubuntu{borrowed}/amd64"), cuda(f"debian{release}/x86_64", key), "distro"]


def rhel(major):
    return [devtools(f"rhel{major}/x86_64"), cuda_rpm(f"rhel{major}/x86_64")]


def described(source):
    arguments = source.arguments
    if arguments["kind"] != "repository":
        return arguments["kind"]
    return tuple(arguments[key] for key in ("url", "suite", "components", "key_url", "fingerprints"))


CLI, WITH_GUI = "nsight-systems-cli-2026.5.1", "nsight-systems-2026.1.3"
STOCK = {
    "devtools": [cli("2025.3.1"), full("2026.5.1"), cli("2026.5.1")],
    "cuda": [full("2025.3.2"), full("2026.1.3")],
    "distro": [distributions()],
}
SBSA_2404 = [devtools("ubuntu2404/arm64"), cuda("ubuntu2404/sbsa"), "distro"]
DEBIAN_13 = debian(13, 2404, "8793F200.pub")
RHEL_10 = [devtools("rhel10/x86_64"), cuda("rhel10/x86_64", "CDF6BA43.pub")]
SUSE_16 = [cuda("suse16/x86_64", "3A8B5622.pub")]
# System, machine, the sources after the host's own, and the package.
KNOWN = [
    ("ubuntu1804", X86, ubuntu(1804), CLI),
    ("ubuntu2004", X86, ubuntu(2004), CLI),
    ("ubuntu2204", X86, ubuntu(2204), CLI),
    ("ubuntu2404", X86, ubuntu(2404), CLI),
    ("ubuntu2604", X86, ubuntu(2604, "60DF8A40.pub"), CLI),
    ("mint21", X86, ubuntu(2204), CLI),
    ("mint22", X86, ubuntu(2404), CLI),
    ("pop2204", X86, ubuntu(2204), CLI),
    ("debian11", X86, debian(11, 2004), CLI),
    ("debian12", X86, debian(12, 2204), CLI),
    ("debian13", X86, DEBIAN_13, CLI),
    ("lmde6", X86, debian(12, 2204), CLI),
    ("rhel8", X86, rhel(8), CLI),
    ("rhel9", X86, rhel(9), CLI),
    ("rhel10", X86, RHEL_10, CLI),
    ("rocky8", X86, rhel(8), CLI),
    ("alma9", X86, rhel(9), CLI),
    ("oracle9", X86, rhel(9), CLI),
    ("centos10", X86, RHEL_10, CLI),
    ("sles15", X86, [cuda_rpm("sles15/x86_64")], WITH_GUI),
    ("leap15", X86, [cuda_rpm("opensuse15/x86_64")], WITH_GUI),
    ("sles16", X86, SUSE_16, WITH_GUI),
    ("leap15", {"distribution": {"version": "16.0"}}, SUSE_16, WITH_GUI),
    ("amazon2023", X86, [devtools("rhel9/x86_64"), cuda_rpm("amzn2023/x86_64")], CLI),
    ("leap15", ARM, [cuda_rpm("sles15/sbsa")], WITH_GUI),
    ("ubuntu2204", ARM, [devtools("ubuntu2204/arm64"), cuda("ubuntu2204/sbsa"), "distro"], CLI),
    ("ubuntu2404", SPARK, SBSA_2404, CLI),
    ("debian12", ARM, [devtools("ubuntu2204/arm64"), cuda("debian12/sbsa"), "distro"], CLI),
    ("rhel9", ARM, [devtools("rhel9/arm64"), cuda_rpm("rhel9/sbsa")], CLI),
    ("sles15", ARM, [cuda_rpm("sles15/sbsa")], WITH_GUI),
    ("ubuntu2204", WSL2, [devtools("ubuntu2204/amd64"), cuda("wsl-ubuntu/x86_64"), "distro"], CLI),
    ("ubuntu2404", CONTAINER, ubuntu(2404), CLI),
    ("rhel9", CHROOT, rhel(9), CLI),
]
UNKNOWN = [
    ("ubuntu1604", X86, ubuntu(1804), CLI),
    ("ubuntu2504", X86, ubuntu(2404), CLI),
    ("ubuntu2804", X86, ubuntu(2604, "60DF8A40.pub"), CLI),
    ("debian_sid", X86, DEBIAN_13, CLI),
    ("kali", X86, DEBIAN_13, CLI),
    ("rhel11", X86, RHEL_10, CLI),
    ("tumbleweed", X86, SUSE_16, WITH_GUI),
]


@pytest.mark.parametrize(
    ("system", "machine", "expected", "package", "notes"),
    [(*row, []) for row in KNOWN] + [(*row, ["platform_unknown"]) for row in UNKNOWN],
)
def test_servers_and_workstations(system, machine, expected, package, notes):
    host = hosts.make(system, machine)
    assert list(map(described, sources.for_host(host))) == ["host", *expected]
    assert choose(host, **STOCK).offer["name"] == package
    assert ids(systems.findings(host)) == notes


@pytest.mark.parametrize(
    ("system", "release", "soc", "expected", "package"),
    [
        ("ubuntu1804", "32.6.1", "tegra210", [l4t("r32.6")], cli("2021.2.3")),
        ("ubuntu1804", "32.7.4", "tegra186", [l4t("r32.7")], cli("2021.5.4")),
        ("ubuntu2004", "35.2.1", "tegra234", [l4t("r35.2")], full("2022.5.2")),
        ("ubuntu2004", "35.6.0", "tegra194", [l4t("r35.6")], full("2024.5.4")),
        ("ubuntu2204", "36.3.0", "tegra234", [l4t("r36.3")], full("2024.2.2")),
        ("ubuntu2204", "36.4.3", "tegra234", [l4t("r36.4")], full("2024.5.4")),
        ("ubuntu2404", "38.2.0", "tegra264", [l4t("r38.2"), *SBSA_2404], full("2025.5.1")),
        ("ubuntu2404", "39.2.0", "tegra264", [l4t("r39.2"), *SBSA_2404], full("2026.3.1")),
    ],
)
def test_jetsons(system, release, soc, expected, package):
    host = hosts.make(system, jetson(release, soc))
    stock = [offer("nvidia-nsight-systems", "6.2+b77"), package]
    assert list(map(described, sources.for_host(host))) == ["host", *expected]
    assert choose(host, jetson=stock, **STOCK).offer["name"] == package["name"]
    assert systems.findings(host) == []


def test_a_new_row_serves_its_own_distribution_and_no_other(monkeypatch):
    row = systems.Base("azurelinux", "3", "2.38", "rhel9", "rhel8", systems.RPM_KEY)
    monkeypatch.setattr(systems, "BASES", (*systems.BASES, row))
    azure = hosts.make("rhel9", {"distribution": {"id": "azurelinux", "version": "3.0"}}, source="nvidia")
    assert list(map(described, sources.for_host(azure))) == [
        devtools("rhel9/x86_64"),
        cuda_rpm("rhel8/x86_64"),
    ]
    assert systems.findings(azure) == []
    assert systems.nearest_base(hosts.make("rhel11"))[0].family == "rhel"


def test_a_newer_l4t_gets_its_own_suite_and_a_note():
    host = hosts.make("ubuntu2404", jetson("41.1.0", "tegra300"))
    assert list(map(described, sources.for_host(host))) == ["host", l4t("r41.1"), *SBSA_2404]
    (note,) = systems.findings(host)
    assert (note.id, note.severity) == ("platform_unknown", "info")
    assert "41.1.0" in note.evidence


@pytest.mark.parametrize(
    ("system", "folder"), [("ubuntu2004", "ubuntu2004/ppc64el"), ("rhel8", "rhel8/ppc64le")]
)
def test_power(system, folder):
    host = hosts.make(system, POWER)
    assert described(sources.for_host(host)[1]) == devtools(folder)
    assert choose(host, devtools=[cli("2024.1.1"), cli("2024.2.1")]).release == "2024.1.1"


def files(*names, **more):
    return [{"src": f"/srv/{name}", "sha256": "ab" * 32, **more} for name in names]


def test_driveos_is_served_from_the_users_own_file():
    host = hosts.make("ubuntu2404", DRIVEOS, files=files("nsys-drive.deb"))
    assert list(map(described, sources.for_host(host))) == ["files", "host"]
    own = full("2025.2.1", builds=["tegra-armv8"])
    assert "nsys-drive.deb" in choose(host, files=[own], **STOCK).source


@pytest.mark.parametrize(
    ("system", "source", "expected"),
    [
        ("ubuntu2404", "auto", ["files", "host", "devtools", "cuda", "distro"]),
        ("ubuntu2404", "host", ["host"]),
        ("ubuntu2404", "nvidia", ["devtools", "cuda"]),
        ("ubuntu2404", "distro", ["distro"]),
        ("ubuntu2404", "file", ["files"]),
        ("ubuntu2404", "bundle", ["bundle"]),
        ("debian12", "nvidia", ["devtools", "cuda"]),
        ("rhel9", "distro", []),
        ("arch", "auto", ["files"]),
    ],
)
def test_the_source_setting(system, source, expected):
    host = hosts.make(system, source=source, files=files("nsys.run"))
    assert list(map(name_of, sources.for_host(host))) == expected


def test_a_bundle_is_gathered_from_the_usual_sources():
    found = sources.for_host(hosts.make(source="bundle"), gathering_bundle=True)
    assert list(map(described, found)) == ["host", *ubuntu(2404)]


@pytest.mark.parametrize(
    ("system", "needed"), [("debian12", {"contrib", "non-free"}), ("ubuntu2404", {"multiverse"})]
)
def test_the_distributions_components(system, needed):
    (source,) = sources.for_host(hosts.make(system, source="distro"))
    assert needed <= set(source.arguments["components"])


@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [
        ("debian12", X86, ["a.deb", "a.run"]),
        ("debian12", ARM, ["a.deb", "a.run", "arm.deb"]),
        ("rhel9", ARM, ["a.rpm", "a.run"]),
        ("sles15", X86, ["a.rpm", "a.run"]),
        ("arch", X86, ["a.run"]),
    ],
)
def test_a_host_is_offered_only_the_files_that_it_can_install(system, machine, expected):
    listed = files("a.deb", "a.rpm", "a.run") + files("arm.deb", arch="arm64")
    host = hosts.make(system, machine, source="file", files=listed)
    assert [source.file.name for source in sources.for_host(host)] == expected


def test_a_mirror_replaces_every_address_and_may_bring_its_own_key():
    host = hosts.make(
        "ubuntu2404",
        jetson("38.2.0", "tegra264"),
        source="nvidia",
        nvidia_url="https://ann:secret@mirror.example/nv/",
        nvidia_fingerprints="ab" * 20,
    )
    found = sources.for_host(host)
    assert [source.arguments["url"] for source in found] == [
        "https://mirror.example/nv/jetson/common",
        "https://mirror.example/nv/devtools/repos/ubuntu2404/arm64",
        "https://mirror.example/nv/compute/cuda/repos/ubuntu2404/sbsa",
    ]
    for source in found:
        assert source.arguments["key_url"].startswith("https://mirror.example/nv/")
        assert source.arguments["fingerprints"] == ["AB" * 20]
        assert source.credentials == "ann:secret"
        assert "secret" not in repr(source)


@pytest.mark.parametrize(
    ("system", "then"),
    [("ubuntu2404", ["devtools", "cuda", "distro"]), ("debian12", ["devtools", "cuda", "distro"])],
)
def test_the_users_repositories_come_before_nvidias_and_the_distributions(system, then):
    own = {"url": "https://lab.example/apt", "key_url": "https://lab.example/key", "fingerprints": "ab" * 20}
    found = sources.for_host(hosts.make(system, repositories=[own]))
    assert list(map(name_of, found)) == ["host", "repository", *then]
