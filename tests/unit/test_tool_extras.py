"""What the tools need beside their releases, and when their proofs may run."""

import json

import pytest

from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.readers import (
    homes,
    shared_files,
    tools,
)
from plugins.module_utils._provisioner.state.ledger import sha256_of
from plugins.plugin_utils._common.findings import verdict
from plugins.plugin_utils._provisioner.rules.proofs import definitions, scheduling
from plugins.plugin_utils._provisioner.rules.roles import kernel
from plugins.plugin_utils._provisioner.rules.roles.tools import (
    launchers,
    remote_target,
    sharing,
    vscode,
)
from plugins.plugin_utils._provisioner.settings.schema import BadSettings

from . import hosts
from .hosts import CONTAINER, make
from .support import ids, sample


@pytest.mark.parametrize(
    ("tool", "output", "expected"),
    [
        ("ncu", "ncu-version-2025.1.txt", "2025.1."),
        ("cuda_gdb", "cuda-gdb-version-12.9.txt", "12.9"),
        ("cuda_gdb", "cuda-gdb-version-13.0.txt", "13.0"),
    ],
)
def test_versions(script, tree, tool, output, expected):
    program = script(f"cat {tree({'output': sample(output)})}/output")
    assert tools.ask_version(program, LAYOUTS[tool].version)["version"].startswith(expected)


@pytest.mark.parametrize(
    ("patches", "settings", "reason", "expected"),
    [
        ([], {}, "no GPU", "ready"),
        ([hosts.V100, {"slurm": {"state": "idle", "in_job": False}}], {}, "Slurm", "unproved"),
        (
            [hosts.V100, {"slurm": {"state": "idle", "in_job": False}}],
            {"proof_prefix": "srun --gres='gpu:1'"},
            None,
            None,
        ),
        ([hosts.V100], {}, None, None),
    ],
)
def test_when_a_gpu_proof_is_not_run(patches, settings, reason, expected):
    obstacle = scheduling.obstacle(
        make("rhel9", *patches, **settings), definitions.main_proof("ncu"), check_mode=False
    )
    assert (obstacle and (reason in obstacle.reason, verdict(ids(obstacle.findings())))) == (
        reason and (True, expected)
    )


@pytest.mark.parametrize(
    "change",
    [
        {"driver": {"version": "550.54"}},
        {"counters": {"admin_only": 1}},
        {"shared_files": {"paths": {"/tmp/nvidia": "private"}}},
    ],
)
def test_a_gpu_proof_lapses_with_the_driver_the_counters_and_the_shared_files(change):
    proof = definitions.main_proof("ncu")
    assert scheduling.digest(make("rhel9", hosts.V100), proof) != scheduling.digest(
        make("rhel9", hosts.V100, change), proof
    )


@pytest.mark.parametrize(
    ("live", "patch", "attach", "steps", "found"),
    [
        (1, {}, False, [], []),
        (1, {}, True, [True], ["ptrace_too_strict"] * 2),
        (3, {}, True, [False], ["ptrace_too_strict", "ptrace_too_strict"]),
        (None, {}, True, [], []),
        (1, CONTAINER, True, [], ["ptrace_in_container"]),
    ],
)
def test_ptrace_scope_is_lowered_only_on_request(live, patch, attach, steps, found):
    outcome = kernel.decide(
        make("debian12", {"kernel": {"ptrace_scope": {"live": live}}}, patch, debug_attach=attach)
    )
    assert ([step["live"] for step in outcome.plan.get("settings", [])], ids(outcome.findings)) == (
        steps,
        found,
    )


def test_a_run_for_fewer_tools_keeps_the_others_shared_files():
    kept = {"shared_files": {"boot_file": shared_files.boot_file(["/tmp/cuda-dbg"])}}
    [step] = sharing.decide(make("debian12", kept), ["nsys"]).plan["shared_files"]
    assert step["paths"] == ["/tmp/nvidia", "/tmp/nvidia/nsight_systems", "/tmp/cuda-dbg"]


def test_wsl2s_setting_goes_to_users_who_have_not_chosen_one():
    found = {
        "homes": {
            "ann": {"sets_timestamps": False},
            "bob": {"sets_timestamps": True},
            "cat": {"error": "hung"},
        }
    }
    assert sharing.decide(make("ubuntu2204", hosts.WSL2, found), ["nsys"]).plan == {"wsl_users": ["ann"]}
    assert sharing.decide(make("ubuntu2204", found), ["nsys"]).plan == {}


def test_case_d_only_the_arguments_that_a_container_lacks_are_named():
    display = {"display": {"name": ":0", "reachable": True}}
    [finding] = sharing.decide(make("debian12", CONTAINER, display), ["nsys_ui"]).findings
    assert ("XAUTHORITY" in finding.remedy, "DISPLAY" in finding.remedy) == (True, False)
    assert (
        sharing.decide(
            make("debian12", CONTAINER, display, {"display": {"authority": True}}), ["nsys_ui"]
        ).findings
        == []
    )


def editor_outcome(root, *patches):
    files = homes.project_files(str(root), "project")
    home = {"homes": {"ann": {"editors": [{"has_extension": True}], "project_files": files}}}
    return vscode.decide(make("ubuntu2004", hosts.jetson("35.2.1"), home, *patches), "/usr/bin/cuda-gdb")


def test_case_b_a_jetsons_project_is_for_arm_and_for_local_and_remote_debugging(tmp_path):
    [step] = editor_outcome(tmp_path, {"cuda": {"nvcc": "/usr/local/cuda/bin/nvcc"}}).plan["editors"]
    launch, tasks, properties = map(json.loads, step["files"].values())
    assert {entry["type"] for entry in launch["configurations"]} == {"cuda-gdb", "cuda-gdbserver"}
    assert launch["configurations"][0]["preLaunchTask"] == tasks["tasks"][0]["label"]
    assert properties["configurations"][0]["intelliSenseMode"] == "linux-gcc-arm64"


@pytest.mark.parametrize("ours", [True, False])
def test_a_project_file_is_replaced_only_if_we_wrote_it_and_nobody_edited_it(tree, ours):
    text = '{"intelliSenseMode": "linux-gcc-x64"}'
    root = tree({"project/.vscode/c_cpp_properties.json": text})
    path = f"{root}/project/.vscode/c_cpp_properties.json"
    outcome = editor_outcome(
        root, {"ledger": {"user_files": {path: sha256_of(text.encode() if ours else b"{}")}}}
    )
    assert (path in outcome.plan["editors"][0]["files"]) == ours
    assert ("vscode_file_unfit" in ids(outcome.findings)) != ours


@pytest.mark.parametrize(
    ("change", "asked", "steps", "found"),
    [
        ({}, True, [], []),
        ({"nc": None}, False, ["installs"], ["remote_target_lacks"]),
        ({"sftp": None}, False, [], ["remote_target_lacks"]),
        ({"firewall": {"name": "firewalld", "open": False}}, False, [], ["gui_port_closed"]),
        ({"firewall": {"name": "firewalld", "open": False}}, True, ["ports"], ["gui_port_closed"]),
    ],
)
def test_a_remote_target(change, asked, steps, found):
    whole = {
        "nc": "nc",
        "sshd": "sshd",
        "sshd_error": None,
        "sftp": "x",
        "sftp_missing": False,
        "firewall": None,
    }
    outcome = remote_target.decide(make("rhel9", {"remote_target": whole | change}, open_gui_port=asked))
    assert (list(outcome.plan), ids(outcome.findings)) == (steps, found)


VIEWER = {"program": "/opt/viewer/viewer", "library_path": "/opt/viewer/lib:/opt/qt/"}


@pytest.mark.parametrize(
    "found",
    [
        {"error": "it does not exist"},
        {"taken": True, "text": None},
        {"taken": False, "hides": "/usr/bin/viewer"},
    ],
)
def test_no_launcher_for_a_missing_program_or_over_somebodys_file(found):
    outcome = launchers.decide(
        make("sles15", {"launchers": {"/usr/local/bin/viewer": found}}, launchers=[VIEWER])
    )
    assert (ids(outcome.findings), outcome.plan) == (["launcher_missing"], {})


def test_settings_as_people_type_them():
    settings = make(
        tools="NSYS, cuda-gdb,Nsight-Compute",
        tool_versions="{'cupti': 12.4}",
        launchers=VIEWER,
        vscode_folder="~/a/",
    ).settings
    assert settings.tools == ("nsys", "cuda_gdb", "ncu")
    assert (settings.version_of("cupti"), settings.vscode_folder) == ((12, 4), "a")
    assert settings.launchers[0].library_path == ("/opt/viewer/lib", "/opt/qt")


@pytest.mark.parametrize(
    "written", ['{ncu: "2024.1", cuda_gdb: 12.10}', "ncu=2024.1,cuda-gdb=12.10", "ncu=v2024.1 cuda_gdb=12.10"]
)
def test_a_mapping_as_ini_files_deliver_it(written):
    assert make(tool_versions=written).settings.tool_versions == {"ncu": (2024, 1), "cuda_gdb": (12, 10)}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tools": "ncu,cuda_gbd"}, "did you mean cuda_gdb"),
        ({"tool_versions": {"ncu": "12.4"}}, "not a release"),
        ({"tool_versions": {"cuda_gdb": "2024.1"}}, "not a CUDA release"),
        ({"tool_versions": {"cuda_gdb": 12.1}}, "cuda_gdb: .* v12.10"),
        ({"ncu_version": "2024.1"}, "use profiling_tool_versions"),
        ({"capture_environment": "A=1 B"}, "NAME=value"),
        ({"capture_command": ["run", True]}, "put it in quotes"),
        ({"acknowledged": "dcgm_runing"}, "did you mean dcgm_running"),
        ({"error": "x" * 1_000_001}, "longer than"),
        ({"tool_versions": {"nsys": "2024.1"}}, "profiling_nsys_version"),
        ({"launchers": [VIEWER | {"name": "../sh"}]}, "plain name"),
        ({"launchers": [VIEWER | {"name": "ncu"}]}, "taken"),
        ({"launchers": [VIEWER | {"library_path": "lib"}]}, "absolute"),
        ({"launchers": [VIEWER, VIEWER | {"program": "/srv/viewer"}]}, "two entries"),
        ({"vscode_folder": "/srv/project"}, "inside each user's home"),
        ({"vscode_vsix": "absent.vsix"}, "not a file"),
        ({"proof_prefix": "srun 'x"}, "closing quotation"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises(BadSettings, match=words):
        make(**settings)
