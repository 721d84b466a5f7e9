"""The rules and flows for a shared folder, a site's modules and access for one job, on stand-in facts."""

import pytest

from plugins.module_utils._provisioner.changes import job_scripts
from plugins.module_utils._provisioner.readers import slurm_jobs
from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.flows import doctor, setup
from plugins.plugin_utils._provisioner.rules import decide, failures
from plugins.plugin_utils._provisioner.rules.platforms import sources
from plugins.plugin_utils._provisioner.rules.releases import copies_in_use
from plugins.plugin_utils._provisioner.settings import schema

from . import hosts
from .fake_remote import FakeHost
from .support import ids

TEXTS = job_scripts.texts(programs="/usr/bin", level=1, attach=False)
IN_FORCE = {
    "programs": "/usr/bin",
    "answers": True,
    "offered": True,
    "node": "n1",
    "partition": "gpu",
    "has_feature": True,
    "has_gpus": False,
    "configured": {option: [path] for option, path in slurm_jobs.BY_OPTION.items()},
    "in_force": ["Prolog", "Epilog"],
    "scripts": {path: slurm_jobs.checksum(text) for path, text in TEXTS.items()},
    "refusal": None,
}
NO_SAMPLES = {"measured": hosts.measured(samples=0, deep_samples=0, said="srun: not given access")}
FOLDER = {"path": "/apps", "obstacle": None, "trees": [], "files": {}, "ours": [], "defaults": {}}


def node(answer=None, state="idle", step=setup.assess, **changes):
    facts = {"platform": {"container": None}, **hosts.paranoid(3), "job_access": IN_FORCE | changes}
    facts["slurm"] = {"state": state, "in_job": False} if state else None
    host = FakeHost("rerun", facts=[facts], access="job", host_command=False)
    host.answers["tool_proof"] = [answer or {"measured": hosts.measured()}]
    host.take(step)
    return host


def test_a_node_is_ready_when_a_job_that_asks_gets_call_stacks_and_its_level_stays():
    host = node()
    [proof] = host.options_of("tool_proof")
    assert (host.state.verdict, host.state.plan) == ("ready", {})
    assert {"--nodelist=n1", "--partition=gpu", "--constraint=profiling", "--exclusive"} < set(
        proof["prefix"]
    )


def test_a_job_that_asks_in_vain_is_a_fault_with_slurms_words():
    host = node(NO_SAMPLES)
    assert (host.state.verdict, "not given access" in host.found["job_access_failed"].evidence) == (
        "not_ready",
        True,
    )


def test_a_busy_node_gets_no_job():
    host = node(state="mixed")
    assert (host.state.verdict, host.options_of("tool_proof")) == ("unproved", [])


def test_a_login_node_is_ready_without_samples_and_says_how_to_ask():
    host = node(NO_SAMPLES, state=None, node=None, scripts={})
    assert (host.state.verdict, host.options_of("tool_proof")[0]["prefix"]) == ("ready", [])
    assert "--constraint=profiling --exclusive" in host.found["access_in_job_only"].remedy


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"in_force": [], "configured": {"Prolog": [], "Epilog": []}}, f"Epilog={slurm_jobs.FOLDER}/epilog"),
        ({"in_force": ["Epilog"], "configured": {"Prolog": ["/etc/own"]}}, "in the site's Prolog /etc/own"),
        ({"has_feature": False}, "Features=profiling"),
        ({"answers": False, "node": None}, "does not answer"),
        ({"programs": None, "node": None}, "has no Slurm"),
        ({"scripts": {}}, "absent or outdated"),
    ],
)
def test_what_slurm_lacks_is_named(changes, words):
    host = node(step=doctor.examine, **changes)
    assert (host.state.verdict, words in host.found["job_access_missing"].evidence) == ("not_ready", True)


@pytest.mark.parametrize(
    ("text", "runs"), [("/x/prolog || true", True), ("# /x/prolog", False), ("/x/prolog2", False)]
)
def test_a_sites_own_prolog_counts_if_it_calls_ours(tree, text, runs):
    assert slurm_jobs._runs([f"{tree({'prolog.d/10-site': text})}/prolog.d/*"], "/x/prolog") == runs


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"module_dir": "/m"}, "needs profiling_install_dir"),
        ({"install_dir": "apps"}, "starts with /"),
        ({"install_dir": "/my apps"}, "holds ' '"),
        ({"install_dir": "/a[exec x]"}, "holds '['"),
        ({"install_dir": "/apps", "tools": "nsys,cuda_gdb"}, "and not cuda_gdb"),
        ({"install_dir": "/apps", "source": "distro"}, "the source distro"),
        ({"access": "job", "gpu_counters": "everyone"}, "outside jobs too"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, words):
    with pytest.raises(schema.BadSettings) as refusal:
        hosts.make(**settings)
    assert words in str(refusal.value)


@pytest.mark.parametrize(("level", "roles"), [(None, set()), (1, {"kernel"})])
def test_a_shared_folder_changes_the_host_only_on_request(level, roles):
    facts = {"shared_folder": FOLDER, "users": [hosts.user("bob")], **hosts.paranoid(3)}
    host = hosts.make("debian12", facts, install_dir="/apps", perf_event_paranoid=level)
    assert set(decide.decide(host, ["kernel", "debug_access", "loaders", "tools"], {}).plan) == roles


@pytest.mark.parametrize(("search_path", "words"), [(["/other"], "module use /m"), (None, "Install Lmod")])
def test_modulefiles_that_users_would_not_find_are_named(search_path, words):
    modules = {"ann": {"setup": None, "providers": {}, "search_path": search_path}}
    shells = {"ann": {"likeness": {}, "error": None, "cuptis": []}}
    facts = {"shared_folder": FOLDER, "modules": modules, "shells": shells}
    host = hosts.make("debian12", facts, install_dir="/apps", module_dir="/m")
    [finding] = decide.decide(host, ["tools"], {}).findings
    assert (finding.id, words in finding.remedy) == ("modulefiles_not_searched", True)


def test_a_sites_module_is_named_and_not_linked_even_if_it_is_roots():
    copy = hosts.copy("2026.1.0", path="/sw/nsys", origin="other", package=None)
    modules = {
        "ann": {"setup": "module load nsys", "providers": {"nsys": "nsys/2026"}, "search_path": ["/m"]}
    }
    facts = hosts.nsys(copies=[copy], by_user={"ann": hosts.lookup("/sw/nsys")})
    host = hosts.make("debian12", facts, {"modules": modules}, shell_setup="umask 022 # ours")
    findings, plan = decide.decide(host, ["tools"], copies_in_use.in_use(host, ["nsys"])[0])
    assert (ids(findings), plan) == (["tool_from_module"], {})
    assert host.shell_setup("ann") == "eval 'umask 022 # ours' && module load nsys"


@pytest.mark.parametrize(
    ("facts", "finding", "adds"),
    [
        ({}, ["group_optional"], True),
        ({"system": {"read_only": True}}, [], False),
        ({"alike": {"bob": ["cat"]}}, [], False),
        ({"alike": {"bob": ["cat"]}, "debug_rights": ["/etc/sudoers"]}, ["group_missing"], True),
    ],
)
def test_the_group_debug_matters_only_where_it_has_rights(facts, finding, adds):
    host = hosts.make("debian12", {"users": [hosts.user("bob")]}, facts)
    findings, plan = decide.decide(host, ["debug_access"], {})
    members = [step["members"] for step in plan.get("debug_access", {}).get("groups", [])]
    assert (ids(findings), members) == (finding, [host.user_names] if adds else [])


@pytest.mark.parametrize(
    ("system", "devtools", "cuda"),
    [
        ("fedora42", "rhel10", "fedora42"),
        ("fedora44", "rhel10", "fedora44"),
        ("azurelinux3", "rhel9", "azl3"),
    ],
)
def test_hosts_with_dnf_5_or_tdnf_get_nvidias_repositories_alone(system, devtools, cuda):
    folders = [source.label.split("/")[-2] for source in sources.for_host(hosts.make(system))]
    assert folders == [devtools, cuda]


def test_a_users_doctor_on_such_a_cluster_sends_nobody_to_the_admin():
    shells = {"ann": {"likeness": {"present": "x"}, "error": None, "cuptis": []}}
    host = hosts.make("debian12", hosts.paranoid(3), {"job_access": IN_FORCE, "shells": shells})
    assert decide.decide(host, ["kernel"], {}) == ([], {})


def test_a_shell_that_did_not_answer_says_nothing_of_modules():
    shells = {"ann": {"likeness": {}, "error": "it hangs", "cuptis": []}}
    facts = {"shared_folder": FOLDER, "shells": shells}
    host = hosts.make("debian12", facts, install_dir="/apps", module_dir="/m")
    assert ids(decide.decide(host, ["tools"], {}).findings) == ["user_not_checked"]


@pytest.mark.parametrize(
    ("said", "goes_on"),
    [("Missing sudo password", True), ("Timeout (12s) waiting for privilege escalation prompt", False)],
)
def test_root_is_given_up_only_where_sudo_refuses_and_its_words_are_kept(said, goes_on):
    facts = {"system": {"privileged": False}, "shared_folder": FOLDER | {"obstacle": "it is closed"}}
    facts |= {"job_access": IN_FORCE | {"scripts": {}}, "slurm": {"state": "idle", "in_job": False}}
    host = FakeHost("rerun", facts=[facts], install_dir="/apps", access="job")
    host.answers["host_facts"].insert(0, Stop(failures.root_refused(said)))
    host.give_up_root = lambda: None
    host.take(setup.assess)
    assert (len(host.modules) == 2, said in host.found["needs_root"].evidence) == (goes_on, True)
