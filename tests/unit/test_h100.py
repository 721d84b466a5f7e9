"""The saved facts of a real GPU host, replayed through the rules. They predate several facts."""

import json

from plugins.module_utils._provisioner.types.facts import Facts
from plugins.plugin_utils._provisioner.model import stored_json
from plugins.plugin_utils._provisioner.model.plan import ALL_ROLES
from plugins.plugin_utils._provisioner.rules import decide
from plugins.plugin_utils._provisioner.rules.host import Host
from plugins.plugin_utils._provisioner.rules.proofs import definitions, scheduling
from plugins.plugin_utils._provisioner.rules.releases import every_tool
from plugins.plugin_utils._provisioner.settings import schema

from .shop import Shop
from .support import ids, sample

TOOLS = ["nsys", "ncu", "cuda_gdb", "compute_sanitizer", "cupti"]


def replay(when):
    host = Host(
        stored_json.completed(json.loads(sample(f"h100-facts-{when}.json")), Facts),
        schema.load({"profiling_tools": TOOLS}),
    )
    shop = Shop()
    choices, unmet = every_tool.choose_all(
        TOOLS, lambda tool, _rules: shop.chooser(host, tool=tool.name).choose()
    )
    assert (unmet, shop.asked) == ([], [])
    return host, choices, decide.decide(host, ALL_ROLES, choices)


def test_before_set_up_its_tools_are_kept_and_put_on_path():
    host, choices, decision = replay("before")
    assert (host.gpu_generations, host.driver_series, str(host.cuda)) == ({"hopper"}, 580, "13.0")
    assert [choice.release for choice in choices.values()] == ["2023.4.4", "2025.3.1", "13.0", "13.0", "13.0"]
    plan = decision.plan["tools"]
    assert [link["path"].rpartition("/")[2] for link in plan["links"]] == ["nsys", "ncu", "compute-sanitizer"]
    assert [step["program"] for step in plan["launchers"]] == [
        "/usr/local/cuda-13.0/bin/cuda-gdb",
        "/usr/local/cuda-13.0/bin/cuda-gdbserver",
    ]


def test_after_set_up_nothing_is_planned_and_every_kept_proof_is_a_pass():
    host, _choices, decision = replay("after")
    assert (decision.plan, ids(decision.findings)) == ({}, ["paranoid_in_container", "tool_discouraged"])
    kept = {entry["name"]: entry["measured"] for entry in host.facts["proofs"]}
    due = definitions.due(host, TOOLS, with_launchers=True)
    assert [proof.holds(kept[proof.name]) for proof in due] == [True] * 6
    assert [scheduling.obstacle(host, proof, check_mode=False) for proof in due] == [None] * 6
