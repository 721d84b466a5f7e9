"""Loaders and libraries come from real packages, or not at all."""

import pytest
from ansible_collections.gpulab.profiling.plugins.plugin_utils._rules import loaders

from . import hosts
from .hosts import ARM
from .support import ids

PORTS = "http://ports.ubuntu.com/ubuntu-ports"


def decide(system, *patches, missing=(), **settings):
    nsys = hosts.copy("2025.3.1", missing_libraries=list(missing))
    return loaders.decide(hosts.make(system, *patches, **settings), {"nsys": nsys})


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
    assert decide(system, machine, loaders=asked).plan == {"specs": specs, "architectures": architectures}


def test_a_mirror_can_stand_in_for_ubuntus_other_server():
    plan = decide("ubuntu2204", loaders="armhf", ubuntu_ports_url="http://mirror.example/ports").plan
    assert plan["architectures"] == {"armhf": "http://mirror.example/ports"}


@pytest.mark.parametrize(("system", "package"), [("debian12", "libc6:amd64"), ("rhel9", "glibc")])
def test_the_hosts_own_loader_adds_no_architecture(system, package):
    gone = {"loaders": {"x86_64": {"present": False, "path_taken": False}}}
    assert decide(system, gone).plan == {"specs": [package], "architectures": {}}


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


@pytest.mark.parametrize(
    ("system", "library", "package"),
    [
        ("ubuntu2204", "libglib-2.0.so.0", "libglib2.0-0"),
        ("rhel9", "libglib-2.0.so.0", "libglib-2.0.so.0()(64bit)"),
        ("debian12", "libtinfo.so.5", "libtinfo5"),
    ],
)
def test_a_missing_library_is_installed(system, library, package):
    outcome = decide(system, missing=[library], library_packages={"libtinfo.so.5": "libtinfo5"})
    assert outcome.plan["specs"] == [package]


def test_an_unknown_library_names_the_setting_for_it():
    outcome = decide("debian12", missing=["libodd.so.1"])
    assert outcome.plan == {}
    assert "profiling_library_packages" in outcome.findings[0].remedy
