"""Damaged tools, and the toolkit's script with nothing behind it."""

import pytest

from plugins.module_utils._provisioner.readers import toolkit_wrappers
from plugins.plugin_utils._provisioner.model.catalog import NSYS
from plugins.plugin_utils._provisioner.rules.roles.tools import command
from tests.bed.mirror.cuda_tools import NSYS_WRAPPER

from .hosts import COMMAND, copy, installed, lookup, make, nsys
from .shop import choose, cli
from .support import ids

WHOLE = copy("2025.3.1")
BROKEN = {**WHOLE, "error": "Exec format error", "damaged": [WHOLE["path"]]}
AWAITED = "/opt/nvidia/nsight-systems/2024.6.2"
SCRIPT = copy("0", None, path="/usr/local/cuda-12.8/bin/nsys", origin="wrapper", script=True, package=None)


def outcome_for(*patches, **stock):
    host = make("ubuntu2404", *patches)
    return command.decide(host, NSYS, choose(host, **stock))


def specs(outcome):
    return [spec for install in outcome.plan.get("installs", []) for spec in install["specs"]]


def test_a_damaged_copy_is_installed_again_and_not_upgraded():
    outcome = outcome_for(installed(BROKEN), devtools=[cli("2025.3.1"), cli("2026.5.1")])
    assert (ids(outcome.findings), specs(outcome)) == (["tool_damaged"], [cli("2025.3.1")["spec"]])


def test_one_that_no_source_offers_any_more_is_replaced():
    assert specs(outcome_for(installed(BROKEN), devtools=[cli("2026.5.1")])) == [cli("2026.5.1")["spec"]]


@pytest.mark.parametrize(("held", "stock"), [(False, []), (True, [cli("2025.3.1")])])
def test_one_that_cannot_be_repaired_has_its_files_named(held, stock):
    [finding], plan = outcome_for(installed({**BROKEN, "held": held}), devtools=stock)
    assert (finding.id, WHOLE["path"] in finding.evidence, plan) == ("tool_damaged", True, {})


def with_script(**changes):
    found = {**SCRIPT, **changes}
    return installed(WHOLE, found), nsys(by_user={"ann": lookup(WHOLE["path"], login=found["path"])})


def test_the_toolkits_script_is_never_what_the_command_leads_to():
    real = copy("2024.6.2", path="/usr/local/cuda-12.8/nsight-systems-2024.6.2/target-linux-x64/nsys")
    outcome = outcome_for(installed({**SCRIPT, "version": real["version"]}, real))
    assert [(link["path"], link["target"]) for link in outcome.plan["links"]] == [(COMMAND, real["path"])]


@pytest.mark.parametrize("origin", ["wrapper", "other"])
def test_a_script_that_starts_the_chosen_release_shadows_nothing(origin):
    assert outcome_for(*with_script(version=WHOLE["version"], origin=origin)) == ([], {})


def test_a_script_with_nothing_behind_it_gets_the_chosen_release_behind_it():
    plan = outcome_for(*with_script(error="hasn't been installed", awaits=AWAITED)).plan
    assert plan == {"links": [{"path": f"{AWAITED}/target-linux-x64/nsys", "target": COMMAND}]}


def test_a_script_on_no_path_that_set_up_sees_gets_its_link_too():
    script = {**SCRIPT, "error": "hasn't been installed", "awaits": AWAITED}
    assert [link["path"] for link in outcome_for(installed(WHOLE, script)).plan["links"]] == [
        f"{AWAITED}/target-linux-x64/nsys"
    ]


def test_a_script_that_a_user_can_change_does_not_decide_where_root_writes():
    outcome = outcome_for(*with_script(error="hasn't been installed", awaits=AWAITED, root_owned=False))
    assert (ids(outcome.findings), outcome.plan) == (["tool_shadowed"], {})


def test_where_a_script_looks_is_learnt_by_running_it(script, tmp_path):
    text = NSYS_WRAPPER.format(release="2024.6.2", cuda="12.8")
    assert toolkit_wrappers.awaited_folder(script(text, "cuda/bin/nsys")) == AWAITED
    beside = script(text.replace(f" {AWAITED}", ""), "cuda/bin/nsys")
    assert toolkit_wrappers.awaited_folder(beside) == f"{tmp_path}/cuda/nsight-systems-2024.6.2"
    assert toolkit_wrappers.awaited_folder(script("test -x /etc/nsight-systems-2024.6.2/nsys")) is None
