"""From a choice to the steps that give every user a working nsys command."""

import pytest

from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.model.catalog import NSYS
from plugins.plugin_utils._provisioner.rules import decide
from plugins.plugin_utils._provisioner.rules.roles.tools import command, predicted_paths

from . import hosts
from .hosts import COMMAND, copy, distribution_copy, installed, lookup
from .shop import CLEAN, choose, cli, distributions
from .support import ids

ROLES = ("nsight_systems", "kernel", "debug_access", "loaders")
OLD, NEW = copy("2024.6.2"), copy("2026.5.1")
STOCK = {"devtools": [cli("2026.5.1")], "distro": [distributions()]}
IMPORTER_LINK = {
    "path": "/usr/lib/x86_64-linux-gnu/nsight-systems/host-linux-x64",
    "target": "/usr/lib/nsight-systems/host-linux-x64",
}


def outcome_for(system, *patches, **settings):
    host = hosts.make(system, *patches, **settings)
    return command.decide(host, NSYS, choose(host, **STOCK))


def links(outcome):
    return {link["path"]: link["target"] for link in outcome.plan.get("links", [])}


def test_a_bare_host_installs_the_exact_package():
    outcome = outcome_for("ubuntu2404")
    assert outcome.plan["installs"][0]["specs"] == ["nsight-systems-cli-2026.5.1=2026.5.1.90-1"]
    assert (ids(outcome.findings), list(outcome.plan)) == (["tool_missing"], ["installs"])


@pytest.mark.parametrize(
    "patch", [{}, installed(distribution_copy(), command="/usr/bin/nsys")], ids=["forecast", "installed"]
)
def test_the_distributions_importer_is_linked_beside_its_target_folder(patch):
    outcome = outcome_for("debian12", patch, source="distro")
    assert (outcome.plan["repairs"][0], links(outcome)) == (IMPORTER_LINK, {})


def test_a_copy_that_is_off_path_is_linked_and_not_installed_again():
    outcome = outcome_for("ubuntu2404", installed(None, OLD))
    assert (list(outcome.plan), links(outcome)) == (["links"], {COMMAND: OLD["path"]})


def test_a_sudo_that_skips_usr_local_gets_a_link_in_usr_bin():
    outcome = outcome_for("rhel9", installed(NEW), {"sudo_path": "/sbin:/bin:/usr/sbin:/usr/bin"})
    assert links(outcome) == {"/usr/bin/nsys": COMMAND}


def test_a_new_release_is_installed_beside_the_old_and_tried_before_the_switch():
    outcome = outcome_for("ubuntu2404", installed(OLD), nsys_version="latest")
    assert outcome.plan["holds"][0]["target"] == OLD["path"]
    assert outcome.plan["trials"] == ["nsys"]
    assert links(outcome) == {COMMAND: NEW["path"]}


@pytest.mark.parametrize(
    "patches",
    [
        [installed(copy("2024.6.2", root_owned=False)), {"sudo_path": "/usr/bin"}],
        [installed(None, OLD), hosts.nsys(commands={COMMAND: COMMAND})],
    ],
    ids=["a user could change it", "the site's own script"],
)
def test_no_link_is_made_where_it_would_do_harm(patches):
    assert links(outcome_for("ubuntu2404", *patches)) == {}


def test_driver_libraries_that_come_along_are_named():
    host = hosts.make("debian12")
    choice = choose(host, distro=[distributions(simulation={**CLEAN, "driver_libraries": ["libcuda1"]})])
    found = {finding.id: finding for finding in command.decide(host, NSYS, choice).findings}
    assert "libcuda1" in found["source_note"].evidence


WRAPPER = copy("0", path="/usr/local/cuda/bin/nsys", version=None, error="hasn't been installed")


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (
            lookup(NEW["path"], login=WRAPPER["path"]),
            [WRAPPER["path"], "hasn't been installed", "login shell"],
        ),
        (lookup(NEW["path"], ssh=None), ["not found over ssh"]),
        (lookup(NEW["path"], sudo=OLD["path"]), ["2024.6.2", "under sudo"]),
        (lookup(NEW["path"], terminal=OLD["path"]), ["2024.6.2", "in a terminal"]),
    ],
)
def test_users_whose_path_leads_elsewhere_share_one_finding(found, words):
    patch = hosts.nsys(by_user={"bob": found, "cat": found})
    outcome = outcome_for("ubuntu2404", installed(NEW, OLD, WRAPPER), patch)
    (finding,) = outcome.findings
    assert (finding.id, outcome.plan) == ("tool_shadowed", {})
    assert all(word in finding.evidence for word in ["bob, cat", *words])


@pytest.mark.parametrize(
    ("machine", "build"), [(hosts.ARM, "sbsa-armv8"), (hosts.jetson("36.4.3"), "tegra-armv8")]
)
def test_of_a_package_with_several_builds_the_hosts_own_is_used(machine, build):
    choice = choose(hosts.make("ubuntu2204", machine), host=[cli("2026.5.1")])
    builds = [copy("2026.5.1", name) for name in ("sbsa-armv8", "tegra-armv8")]
    after = hosts.make("ubuntu2204", machine, installed(None, copy("2026.5.1", version=None), *builds))
    assert predicted_paths.find_installed(after, NSYS, choice) == copy("2026.5.1", build)["path"]


def test_the_distributions_nsys_is_found_though_another_package_owns_it():
    choice = choose(hosts.make("debian12", source="distro"), **STOCK)
    after = hosts.make("debian12", installed(distribution_copy(), command="/usr/bin/nsys"))
    assert predicted_paths.find_installed(after, NSYS, choice) == distribution_copy()["path"]


@pytest.mark.parametrize(
    ("present", "words"), [(None, "not there"), (copy("2026.5.1", version=None, error="crashed"), "crashed")]
)
def test_an_install_that_gives_no_working_nsys_stops_the_host(present, words):
    choice = choose(hosts.make(), **STOCK)
    with pytest.raises(Stop, match=words):
        predicted_paths.find_installed(hosts.make("ubuntu2404", installed(present)), NSYS, choice)


def test_a_host_that_is_set_up_includes_no_role_and_needs_no_root():
    host = hosts.make("ubuntu2404", installed(NEW), {"system": {"privileged": False}})
    decision = decide.decide(host, ROLES, {"nsys": choose(host)})
    assert (ids(decision.findings), decision.plan) == (["not_seen"], {})


@pytest.mark.parametrize("role", ["kernel", "debug_access", "loaders"])
def test_a_role_used_alone_plans_for_itself_only(role):
    host = hosts.make("debian12", hosts.paranoid(3), {"users": [hosts.user("bob")]}, loaders="i386")
    assert list(decide.decide(host, [role], {}).plan) == [role]


def test_a_jetson_is_told_what_needs_sudo():
    host = hosts.make("ubuntu2204", hosts.jetson("36.4.3"), installed(copy("2024.5.4", "tegra-armv8")))
    (note,) = decide.decide(host, ["nsight_systems"], {"nsys": choose(host)}).findings
    assert "sudo" in note.remedy
