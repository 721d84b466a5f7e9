"""Which ledger entries belong to dropped users and tools."""

import pytest

from plugins.plugin_utils._provisioner.model.choice import Choice
from plugins.plugin_utils._provisioner.rules.roles import (
    kernel,
    take_back,
)

from . import hosts
from .support import ids

GIVEN = {
    "member debug:ann": {},
    "member debug:bob": {},
    "user_file /home/bob/cuda-project/.vscode/launch.json": {"user": "bob"},
    "extension /home/ann/.vscode/extensions": {"user": "ann"},
    "package nsight-systems-cli-2025.3.1": {},
    "package nsight-compute-2025.3.1": {},
    "package libglib2.0-0": {"dependency": True},
    "package libc6:arm64": {},
    "package netcat-openbsd": {},
    "tree /opt/nvidia/nsight-compute/2024.1.1": {},
    "file /usr/local/bin/ncu": {},
    "file /usr/local/bin/viewer": {},
    "file /etc/apt/sources.list.d/gpulab-profiling-cuda.sources": {},
    "alternative nsys": {},
    f"sysctl {kernel.PTRACE.name}": {},
    f"sysctl {kernel.PARANOID.name}": {},
    "port 45555/tcp": {},
}
ALL_WANTED = {
    "users": ["ann"],
    "tools": ["nsys", "ncu", "vscode", "remote_target"],
    "debug_attach": True,
    "open_gui_port": True,
    "launchers": [{"program": "/opt/viewer", "library_path": ["/opt/lib"]}],
}
BOBS = ["member debug:bob", "user_file /home/bob/cuda-project/.vscode/launch.json"]


def decide(*patches, **settings):
    listed = [
        {"kind": key.split()[0], "name": key.split()[1], "user": None, "dependency": False, **more}
        for key, more in GIVEN.items()
    ]
    both = {"ledger": {"list": listed}, "users": [hosts.user("ann"), hosts.user("bob")]}
    host = hosts.make("debian12", both, *patches, **ALL_WANTED | settings)
    outcome = take_back.decide(host, host.settings.tools)
    return sorted(outcome.plan["entries"]), ids(outcome.findings)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, []),
        ({"debug_attach": False}, [f"sysctl {kernel.PTRACE.name}"]),
        ({"open_gui_port": False}, ["port 45555/tcp"]),
        (
            {"tools": "nsys,ncu,vscode"},
            ["package libglib2.0-0", "package netcat-openbsd", "port 45555/tcp"],
        ),
        ({"launchers": []}, ["file /usr/local/bin/viewer"]),
        ({"tools": "nsys,ncu,remote_target"}, ["extension /home/ann/.vscode/extensions", BOBS[1]]),
        (
            {"tools": "nsys,vscode,remote_target"},
            [
                "file /usr/local/bin/ncu",
                "package libglib2.0-0",
                "package nsight-compute-2025.3.1",
                "tree /opt/nvidia/nsight-compute/2024.1.1",
            ],
        ),
    ],
)
def test_only_what_was_dropped_is_taken(settings, expected):
    assert decide(**settings) == (expected, [])


@pytest.mark.parametrize(
    ("patch", "taken"),
    [
        ({}, True),
        ({"directory_answers": True}, True),
        ({"ledger": {"unknown_users": ["bob"]}}, True),
        ({"ledger": {"unknown_users": ["bob"]}, "directory_answers": True}, False),
        ({"directory_answers": False}, False),
        ({"unknown_users": ["%students"]}, False),
    ],
)
def test_a_user_loses_nothing_while_a_name_is_in_doubt(patch, taken):
    expected = (BOBS, []) if taken else ([], ["take_back_put_off"])
    assert decide({"users": [hosts.user("ann")]}, patch) == expected


@pytest.mark.parametrize(
    ("users", "groups", "why"),
    [
        ([], [], "profiling_users is not set"),
        (["ann", "%students"], ["staff"], "%students in profiling_users has no members"),
        (["%staff", "%students"], ["staff"], "%students in profiling_users has no members"),
        (["%Students"], ["students@lab.example"], None),
        (["%students@lab.example"], ["LAB\\students"], None),
    ],
)
def test_nobody_is_dropped_for_a_list_that_is_the_default_or_has_an_empty_group(users, groups, why):
    given = {"ledger": {"list": [{"kind": "member", "name": "debug:bob"}]}}
    host = hosts.make("debian12", given, {"users": [hosts.user("ann") | {"groups": groups}]}, users=users)
    outcome = take_back.decide(host, host.settings.tools)
    assert outcome.plan["entries"] == ([] if why else ["member debug:bob"])
    assert [why in finding.evidence for finding in outcome.findings] == ([True] if why else [])


@pytest.mark.parametrize(
    ("chosen", "typed", "pruned"),
    [("2025.3.1", "2025.3.1", ["2024.1.1"]), ("2025.3.1", "2024.1.1", []), ("2024.1.1", "2025.3.1", [])],
)
def test_only_a_release_of_ours_that_nothing_leads_to_is_pruned(chosen, typed, pruned):
    copies = {release: hosts.copy(release) for release in ("2025.3.1", "2024.1.1", "2023.4.4")}
    ours = [{"kind": "package", "name": copy["package"]} for copy in list(copies.values())[:2]]
    of_bob = hosts.nsys(by_user={"bob": hosts.lookup(copies[typed]["path"])})
    host = hosts.make("debian12", hosts.installed(*copies.values()), of_bob, {"ledger": {"list": ours}})
    entries = take_back.replaced_releases(
        host, {"nsys": Choice(chosen, "it fits", path=copies[chosen]["path"])}
    )
    assert entries == [f"package nsight-systems-cli-{release}" for release in pruned]
