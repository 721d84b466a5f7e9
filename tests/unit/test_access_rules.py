"""The debug group, and on Tegra the groups and device nodes beside it."""

import pytest

from plugins.module_utils._provisioner.readers import tegra
from plugins.plugin_utils._common.findings import verdict
from plugins.plugin_utils._provisioner.rules.diagnosis import accounts
from plugins.plugin_utils._provisioner.rules.roles import debug_access

from . import hosts
from .hosts import CHROOT, group, jetson, user
from .support import ids

ORIN = jetson("36.4.3")
RULE_WRITTEN = {"tegra": {"udev_rules": tegra.udev_rules("debug")}}
MEMBER = {"users": [user("ann", "debug", "video", "render")]}


def decide(*patches):
    return debug_access.decide(hosts.make("ubuntu2204", *patches), ["debug_access"])


def node(group_name, mode):
    return {"tegra": {"debug_nodes": [{"path": "/dev/nvhost-dbg-gpu", "group": group_name, "mode": mode}]}}


def test_a_host_that_is_set_up_needs_nothing():
    assert decide() == ([], {})
    assert decide(ORIN, MEMBER, RULE_WRITTEN, node("debug", 0o660)) == ([], {})


def test_only_ordinary_users_outside_the_group_are_added():
    outcome = decide({"users": [user("ann", "debug"), user("bob"), user("root", uid=0)]})
    assert outcome.plan["groups"] == [{"name": "debug", "members": ["bob"]}]
    assert "next login" in outcome.findings[0].change


def test_the_group_is_created_even_with_nobody_to_add():
    outcome = decide({"users": [user("root", uid=0)], "groups": {"debug": None}})
    assert outcome.plan["groups"] == [{"name": "debug", "members": []}]


def test_a_directorys_group_gets_no_local_twin():
    outcome = decide(
        {"users": [user("bob")], "groups": {"debug": group(local=False)}, "debug_rights": ["/dev/x"]}
    )
    assert (outcome.plan, ids(outcome.findings)) == ({}, ["group_missing"])


@pytest.mark.parametrize(
    ("machine", "render", "expected"),
    [
        ({}, group(), ["debug"]),
        (hosts.XAVIER_NX, None, ["debug", "video"]),
        (ORIN, group(), ["debug", "video", "render"]),
        (hosts.DRIVEOS, group(), ["debug", "video", "render"]),
    ],
)
def test_video_and_render_are_joined_on_tegra_where_they_exist(machine, render, expected):
    plan = decide(machine, {"users": [user("bob")], "groups": {"render": render}}).plan
    assert [entry["name"] for entry in plan["groups"]] == expected


@pytest.mark.parametrize(("owner", "mode"), [("root", 0o660), ("debug", 0o600), ("debug", 0o640)])
def test_a_closed_debug_node_is_opened(owner, mode):
    outcome = decide(ORIN, MEMBER, RULE_WRITTEN, node(owner, mode))
    assert outcome.plan["debug_nodes"] == {"group": "debug", "live": True}
    assert "/dev/nvhost-dbg-gpu" in outcome.findings[0].evidence


def test_nodes_that_are_open_now_still_get_a_rule_for_the_next_boot():
    assert decide(ORIN, MEMBER, node("debug", 0o660)).plan["debug_nodes"]


def test_a_chroot_leaves_the_builders_nodes_alone():
    assert decide(ORIN, MEMBER, CHROOT, node("root", 0o600)).plan["debug_nodes"]["live"] is False
    assert decide(ORIN, MEMBER, CHROOT, node("root", 0o600), RULE_WRITTEN) == ([], {})


def test_an_unknown_account_or_group_is_only_a_warning():
    found = accounts.findings(hosts.make("debian12", {"unknown_users": ["bbo", "%studnets"]}))
    assert [finding.evidence for finding in found] == [
        "There is no account 'bbo'.",
        "There is no group '%studnets'.",
    ]
    assert verdict(ids(found)) == "limited"
