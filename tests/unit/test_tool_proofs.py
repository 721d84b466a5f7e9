"""Each proof, run for real against shell scripts that stand in for the tools."""

import contextlib
import os
import shlex
import shutil
import sqlite3
from pathlib import Path

import pytest

from plugins.module_utils._common import launcher_script, shells
from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.proofs import gpu_choice
from plugins.module_utils._provisioner.proofs.gpu_choice import (
    Gpu,
    NoGpu,
)
from plugins.module_utils._provisioner.proofs.registry import (
    PROOFS as RUNNERS,
)
from plugins.module_utils._provisioner.proofs.request import Request
from plugins.module_utils._provisioner.readers import homes
from plugins.plugin_utils._provisioner.model.catalog import TOOLS
from plugins.plugin_utils._provisioner.rules.proofs import causes, definitions

from . import hosts
from .support import ME, ids, sample

PROOFS = {proof.name: proof for proof in (*definitions.PROOFS, definitions.LAUNCHER)}
RUN_PROBE = 'while [ "${1##*/}" != python3 ]; do shift; done; "$@"; exit 0'


@pytest.fixture(autouse=True)
def an_idle_gpu_and_no_start_up_files(monkeypatch, tmp_path):
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "SHELL": "/bin/sh"}
    monkeypatch.setattr(shells, "session", lambda *_arguments: shells.Session(dict(environment), {}))
    # No GPU has this name, so a probe that runs here leaves a real one alone.
    monkeypatch.setattr(gpu_choice, "list_gpus", lambda: [Gpu("GPU-0000", display=False, busy=False)])


def attempt(name, program=None, account=ME, **request):
    return {"user": "ann", **RUNNERS[name].measure(Request(account, 30, program, **request))}


def printing(text):
    return f"printf %s {shlex.quote(text)}"


def test_the_host_and_the_rules_know_the_same_proofs():
    assert set(RUNNERS) == set(PROOFS)
    with_trial = {name for name, layout in LAYOUTS.items() if layout.trial}
    assert with_trial == {name for name, tool in TOOLS.items() if tool.gpu_proof}


@pytest.mark.parametrize("body", ["exit 0", RUN_PROBE], ids=["does nothing", "only runs the probe"])
@pytest.mark.parametrize("name", ["nsys_gpu", "ncu", "cuda_gdb", "compute_sanitizer"])
def test_a_gpu_tool_that_exits_0_without_doing_its_job_fails(script, name, body):
    measured = attempt(name, script(body))
    assert not PROOFS[name].holds(measured)
    assert causes.judge(hosts.make(), PROOFS[name], measured)[0].severity == "error"


@pytest.mark.parametrize(
    ("name", "output", "spoilt"),
    [
        ("ncu", "h100-ncu-2025.3.1.txt", ('"inst","9"', '"inst","n/a"')),
        ("cuda_gdb", "h100-cuda-gdb-13.0.txt", ("gpulab_probe<<<(1,1,1),(32,1,1)>>>", "cuLaunchKernel")),
        ("compute_sanitizer", "h100-compute-sanitizer-13.0.txt", ("Invalid __global__ write", "Leaked")),
    ],
)
def test_the_real_tools_output_passes_and_a_near_miss_fails(script, name, output, spoilt):
    assert PROOFS[name].holds(attempt(name, script(printing(sample(output)))))
    assert not PROOFS[name].holds(attempt(name, script(printing(sample(output).replace(*spoilt)))))


@pytest.mark.parametrize(("kernel", "passes"), [("gpulab_probe", True), ("somebody_elses", False)])
def test_the_report_must_hold_the_probes_own_kernel(script, tmp_path, kernel, passes):
    with contextlib.closing(sqlite3.connect(tmp_path / "export")) as export:
        export.executescript(
            f"CREATE TABLE StringIds AS SELECT 7 AS id, '{kernel}' AS value;"
            "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 7 AS shortName;"
        )
    assert (
        PROOFS["nsys_gpu"].holds(attempt("nsys_gpu", script(f"cp {tmp_path}/export proof.sqlite"))) == passes
    )


def test_a_library_that_loads_and_is_no_cupti_fails():
    measured = attempt("cupti", "libc.so.6")
    assert not PROOFS["cupti"].holds(measured)
    assert "cuptiSubscribe" in measured["probe"]["error"]


@pytest.mark.parametrize("name", ["nsys_ui", "ncu_ui", "graphics", "nvvp"])
def test_a_gui_that_is_only_a_script_that_exits_0_fails(script, name):
    assert (
        PROOFS[name].describe(attempt(name, script("exit 0"))) == "no compiled program is behind its command"
    )


def test_a_gui_whose_program_resolves_passes(script, tmp_path):
    shutil.copy("/bin/ls", tmp_path / "ngfx-ui.bin")
    assert PROOFS["graphics"].holds(attempt("graphics", script("exit 0", "ngfx-ui")))


@pytest.mark.parametrize(("ending", "passes"), [("", True), ("exit 0\n", False)])
def test_a_launcher_must_reach_its_program(tmp_path, ending, passes):
    path = tmp_path / "launcher"
    path.write_text(
        launcher_script.render("/bin/ls", ["/opt/it's here"]).replace("export", f"{ending}export")
    )
    path.chmod(0o755)
    assert PROOFS["launcher"].holds(attempt("launcher", str(path))) == passes


@pytest.mark.parametrize(("body", "passes"), [(f"echo {homes.EXTENSION}", True), ("exit 0", False)])
def test_vs_code_must_list_the_extension(script, tree, body, passes):
    script(body, ".vscode-server/bin/abc/bin/code-server")
    home = tree({f"project/.vscode/{name}": '{"command": "/bin/sh"}' for name in homes.PROJECT_FILES})
    account = type(ME)((*ME[:5], str(home), ME.pw_shell))
    assert PROOFS["vscode"].holds(attempt("vscode", account=account, path="project")) == passes


def test_an_nc_and_an_sftp_server_that_exit_0_fail(script):
    script("exit 0", "nc")
    measured = attempt("remote_target", path=script("exit 0", "sftp-server"))
    assert PROOFS["remote_target"].describe(measured) == "nc carries no data and SFTP does not answer"


def test_ncu_leaves_the_clocks_alone_and_gets_the_chosen_gpu(script):
    said = attempt("ncu", script('echo "$CUDA_VISIBLE_DEVICES $1 $2"'))["said"]
    assert said == "GPU-0000 --clock-control none"


def test_a_tool_that_hangs_is_ended_with_what_it_started(script, tmp_path):
    measured = RUNNERS["ncu"].measure(
        Request(ME, 1, script(f"setsid sleep 600 & echo $! >{tmp_path}/pid; wait"))
    )
    assert "no answer within 1 s" in measured["said"]
    command_line = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    assert not command_line.exists() or not command_line.read_text()


@pytest.mark.parametrize(
    ("srun", "reason"),
    [
        ('exec "$@"', None),
        ("echo another-boot-id", "runs its command on another host"),
        ("echo 'Invalid partition' >&2; exit 1", "Invalid partition"),
    ],
)
def test_through_a_scheduler(script, srun, reason):
    measured = attempt(
        "ncu", script(printing(sample("h100-ncu-2025.3.1.txt"))), prefix=[script(srun, "srun")]
    )
    assert PROOFS["ncu"].holds(measured) == (reason is None)
    assert (reason or "") in measured.get("not_run", "")


@pytest.mark.parametrize(
    ("gpus", "apps", "allow", "expected"),
    [
        ("GPU-a, Disabled, 0", "", {}, "GPU-a"),
        ("GPU-a, Disabled, [N/A]", "", {}, "GPU-a"),
        ("GPU-a, Disabled, 0\nGPU-b, Disabled, 4", "GPU-a", {}, "GPU-b"),
        ("GPU-a, Enabled, 900\nGPU-b, Disabled, 0", "", {"allow_display": True}, "GPU-b"),
        ("GPU-a, Enabled, 900", "", {"allow_display": True}, "GPU-a"),
        ("GPU-a, Enabled, 900", "", {}, "display"),
        ("GPU-a, Disabled, 527", "", {}, "busy"),  # another container's process
        ("GPU-a, Disabled, 527", "GPU-a", {"allow_busy": True}, "GPU-a"),
    ],
)
def test_which_gpu_a_proof_gets(gpus, apps, allow, expected):
    try:
        found = gpu_choice.choose(
            gpu_choice.parse(gpus, apps), **{"allow_busy": False, "allow_display": False, **allow}
        )
    except NoGpu as refusal:
        found = refusal.args[1:]
    assert found[0] == expected


CLOSED = sample("ncu-error-nvgpuctrperm.txt")


@pytest.mark.parametrize(
    ("name", "output", "host", "expected"),
    [
        ("ncu", CLOSED, hosts.make(), "counters_closed"),
        ("ncu", CLOSED, hosts.make("debian12", hosts.CONTAINER), "counters_closed_outside"),
        (
            "ncu",
            CLOSED,
            hosts.make(
                "debian12", {"counters": {"admin_only": 1, "assignments": [{"value": 0, "effective": True}]}}
            ),
            "counters_await_reboot",
        ),
        (
            "ncu",
            "==ERROR== Profiling failed because a driver resource was unavailable.",
            hosts.make(),
            "counters_in_use",
        ),
        ("cuda_gdb", "fatal: GPU debugging features are disabled", hosts.make(), "debugging_forbidden"),
        ("cuda_gdb", "", hosts.make("debian12", hosts.gpu("8.0")), "debugger_back_end_missing"),
        ("cuda_gdb", "", hosts.make("ubuntu2204", hosts.jetson("36.4.3")), "debugger_back_end_missing"),
        ("cuda_gdb", "", hosts.make("ubuntu2004", hosts.jetson("35.2.1")), "proof_failed"),
        (
            "compute_sanitizer",
            "= Unable to find injection library x.so",
            hosts.make(),
            "injection_library_missing",
        ),
    ],
)
def test_a_failure_is_traced_to_its_cause(script, name, output, host, expected):
    assert ids(causes.judge(host, PROOFS[name], attempt(name, script(printing(output))))) == [expected]


def test_on_tegra_ncu_that_works_for_root_only_is_a_limit(script):
    refused = attempt("ncu", script(printing(sample("ncu-warning-tegra-not-root.txt"))))
    as_root = attempt("ncu", script(printing(sample("h100-ncu-2025.3.1.txt"))))
    host = hosts.make("ubuntu2204", hosts.jetson("36.4.3"))
    assert ids(causes.judge(host, PROOFS["ncu"], refused, as_root)) == ["tegra_needs_root"]
