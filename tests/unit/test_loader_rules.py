"""Loaders and libraries come from real packages, or not at all."""

import pytest

from plugins.plugin_utils._provisioner.rules.roles import loaders

from . import hosts
from .hosts import ARM
from .support import ids

PORTS = "http://ports.ubuntu.com/ubuntu-ports"


def decide(system, *patches, missing=(), sought=None, **settings):
    nsys = hosts.copy("2025.3.1", missing_libraries=list(missing))
    return loaders.decide(hosts.make(system, *patches, **settings), {"nsys": nsys}, sought)


@pytest.mark.parametrize(("machine", "asked"), [({}, []), (ARM, []), (ARM, ["aarch64"])])
def test_a_host_with_its_own_loader_needs_nothing(machine, asked):
    assert decide("debian12", machine, loaders=asked) == ([], {})


@pytest.mark.parametrize(
    ("system", "machine", "asked", "specs", "architectures"),
    [
        ("debian12", {}, "armhf,aarch64", ["libc6:arm64", "libc6:armhf"], {"armhf": None, "arm64": None}),
        ("ubuntu2204", {}, "aarch64", ["libc6:arm64"], {"arm64": PORTS}),
        ("mint22", {}, "armhf", ["libc6:armhf"], {"armhf": PORTS}),
        ("ubuntu2204", ARM, "i386", ["libc6:i386"], {"i386": "http://archive.ubuntu.com/ubuntu"}),
        ("rhel9", {}, "i386", ["glibc.i686"], {}),
        ("sles15", {}, "i386", ["glibc-32bit"], {}),
    ],
)
def test_foreign_loaders(system, machine, asked, specs, architectures):
    assert decide(system, machine, loaders=asked).plan == {
        "specs": specs,
        "libraries": [],
        "architectures": architectures,
    }


def test_a_mirror_can_stand_in_for_ubuntus_other_server():
    plan = decide("ubuntu2204", loaders="armhf", ubuntu_ports_url="http://mirror.example/ports").plan
    assert plan["architectures"] == {"armhf": "http://mirror.example/ports"}


@pytest.mark.parametrize(("system", "package"), [("debian12", "libc6:amd64"), ("rhel9", "glibc")])
def test_the_hosts_own_loader_adds_no_architecture(system, package):
    gone = {"loaders": {"x86_64": {"present": False, "path_taken": False}}}
    assert decide(system, gone).plan == {"specs": [package], "libraries": [], "architectures": {}}


@pytest.mark.parametrize(
    ("system", "patch"),
    [("rhel9", {}), ("arch", {}), ("debian12", {"loaders": {"armhf": {"path_taken": True}}})],
    ids=["no package", "no package manager", "a stub is in the way"],
)
def test_a_loader_that_cannot_be_had_is_reported_and_never_faked(system, patch):
    outcome = decide(system, patch, loaders="armhf")
    assert outcome.plan == {}
    assert "loader_unavailable" in ids(outcome.findings)


@pytest.mark.parametrize(
    ("machine", "asked", "hinted"),
    [({}, "armhf", True), ({}, "aarch64", True), ({}, "i386", False), (ARM, "armhf", False)],
)
def test_case_a_arm_loaders_on_x86_come_with_the_route_that_works(machine, asked, hinted):
    found = decide("ubuntu2204", machine, loaders=asked).findings
    assert any("open the report" in finding.remedy for finding in found) == hinted


@pytest.mark.parametrize("system", ["debian12", "rhel9", "sles15"])
def test_any_missing_library_is_sought_unless_its_package_is_named(system):
    plan = decide(
        system, missing=["libodd.so.1", "libtinfo.so.5"], library_packages={"libtinfo.so.5": "ours"}
    ).plan
    assert (plan["libraries"], plan["specs"]) == (["libodd.so.1"], ["ours"])


@pytest.mark.parametrize(
    ("holder", "words"),
    [
        ({"package": None, "refusal": "no package holds it"}, "no package holds it"),
        (
            {"package": "libodd1", "refusal": "it would touch the driver"},
            "libodd1 holds it, but it would touch",
        ),
        ({"package": "libodd1", "refusal": None}, "does not load although"),
    ],
    ids=["no package", "refused", "installed in vain"],
)
def test_a_library_that_was_sought_in_vain_is_explained_and_not_planned_again(holder, words):
    [finding], plan = decide("debian12", missing=["libodd.so.1"], sought={"libodd.so.1": holder})
    assert (plan, finding.id, finding.change) == ({}, "tool_library_missing", None)
    assert words in finding.evidence
    assert "profiling_library_packages" in finding.remedy


def test_a_host_without_a_package_manager_is_told_the_library():
    [finding], plan = decide("arch", missing=["libdw.so.1"])
    assert (plan, "libdw.so.1" in finding.evidence) == ({}, True)
