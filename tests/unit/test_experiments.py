"""From a failure to its cause. The experiments are real, and a shell script stands in for ncu."""

import os
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._common import limits, shells
from plugins.module_utils._provisioner.proofs import (
    experiment,
    gpu_choice,
)
from plugins.module_utils._provisioner.proofs import registry as runners
from plugins.module_utils._provisioner.proofs.request import Request
from plugins.module_utils._provisioner.readers import cupti
from plugins.plugin_utils._provisioner.rules.diagnosis import machine
from plugins.plugin_utils._provisioner.rules.proofs import causes, definitions
from plugins.plugin_utils._provisioner.rules.releases import copies_in_use
from tests.bed import stand_ins

from . import hosts
from .support import ME, ids, sample

PROOFS = {proof.name: proof for proof in definitions.PROOFS}
PASS = f"printf %s {shlex.quote(sample('h100-ncu-2025.3.1.txt'))}"
NOISE = {f"NOISE_{number}": "1" for number in range(20)}
NOT_SUPPORTED = "==ERROR== Profiling is not supported on device 0."


@pytest.fixture(autouse=True)
def two_idle_gpus(monkeypatch):
    monkeypatch.setattr(gpu_choice, "list_gpus", lambda: gpu_choice.parse("GPU-a, Off, 0\nGPU-b, Off, 0", ""))
    monkeypatch.setattr(gpu_choice, "has_mig", lambda: False)


def judged(program, variables=(), host=None, name="ncu", at_login=None, umask=0o22, **soft_limits):
    limited = {kind: [soft_limits.get(kind, soft), hard] for kind, (soft, hard) in limits.usual().items()}
    session = shells.Session({"PATH": os.defpath, **NOISE, **dict(variables)}, limited, umask)
    request = Request(ME, 120, program, session=session, at_login=limited if at_login else None)
    return causes.judge(host or hosts.make(), PROOFS[name], runners.prove(name, request))


@given(
    st.integers(1, 40).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1)))
)
def test_exactly_the_differences_that_fail_together_are_found(case):
    count, needed = case
    assert experiment.culprits(list(range(count)), lambda tried: needed <= set(tried)) == sorted(needed)


def test_one_culprit_among_60_takes_8_trials_and_a_failure_that_does_not_return_has_none():
    trials = []
    assert experiment.culprits(list(range(60)), lambda tried: trials.append(tried) or 41 in tried) == [41]
    assert len(trials) <= 8
    assert experiment.culprits(list(range(60)), lambda _tried: False) == []


@pytest.mark.parametrize(("failing_runs", "expected"), [("1", []), ("1|4", ["proof_failed"])])
def test_a_failure_counts_only_if_it_comes_again(script, tmp_path, failing_runs, expected):
    """The runs are the proof, the clean try, the try with all of the user's differences, and the proof."""
    runs = tmp_path / "runs"
    ncu = script(f"echo >>{runs}; case $(wc -l <{runs}) in {failing_runs}) exit 1; esac; {PASS}")
    assert ids(judged(ncu)) == expected
    assert runs.read_text().count("\n") == 4


def test_a_variable_that_no_table_lists_is_named_without_its_value(script):
    [found] = judged(script(f'[ "$SITE_TOKEN" ] || {PASS}'), {"SITE_TOKEN": "hunter2"})
    assert (found.id, "unset SITE_TOKEN" in found.remedy) == ("variable_breaks_tool", True)
    assert "hunter2" not in str(found)


def test_of_a_library_path_the_one_folder_is_named(script):
    [found] = judged(
        script(f"case $LD_LIBRARY_PATH in */b*) exit; esac; {PASS}"), {"LD_LIBRARY_PATH": "/a:/b:/c"}
    )
    assert "has /b in LD_LIBRARY_PATH" in found.evidence


@pytest.mark.parametrize(("visible", "expected"), [("1", []), ("GPU-b", []), ("", ["variable_breaks_tool"])])
def test_the_users_own_choice_of_gpus_counts(script, visible, expected):
    ncu = script(f'[ "$CUDA_VISIBLE_DEVICES" = {"GPU-b" if visible else "GPU-a"} ] && {PASS}')
    assert ids(judged(ncu, {"CUDA_VISIBLE_DEVICES": visible})) == expected


@pytest.mark.parametrize(
    ("at_login", "expected"), [(False, "limit_breaks_tool"), (True, "login_limit_breaks_tool")]
)
def test_a_limit_is_the_users_or_the_admins(script, at_login, expected):
    [found] = judged(script(f"[ $(ulimit -n) -gt 99 ] && {PASS}"), at_login=at_login, nofile=50)
    assert (found.id, "open files to 50" in found.evidence) == (expected, True)


def test_the_umask_and_a_file_in_the_home(script, tree):
    assert "umask is 077" in judged(script(f"[ $(umask) = 0022 ] && {PASS}"), umask=0o77)[0].evidence
    home = {"HOME": str(tree({"home/.config/bad": ""}) / "home")}
    assert ids(judged(script(f"[ -e ~/.config/bad ] || {PASS}"), home)) == ["own_settings_break_tool"]


def test_a_users_own_copy_is_blamed_only_if_the_hosts_works(script, tmp_path, monkeypatch):
    script("echo broken", "conda/bin/ncu")
    monkeypatch.setattr(shells, "SSHD_PATH", f"{tmp_path}/host:{os.defpath}")
    path = {"PATH": f"{tmp_path}/conda/bin:{os.defpath}"}
    script(PASS, "host/ncu")
    [found] = judged(None, path)
    assert (found.id, "conda deactivate" in found.remedy) == ("own_copy_fails", True)
    script("echo broken too", "host/ncu")
    [found] = judged(None, path)
    assert (found.id, "broken" in found.evidence) == ("proof_failed", True)
    assert found.remedy.startswith("The cause is unknown, and the tool fails in a clean environment too")
    assert "install" not in found.remedy


def failed(works_clean, folders=(), stuck=(), tight=(), **changes):
    shared = [{"kind": "temporary_folder", "name": "TMPDIR", "value": None}]
    tried = {"works_clean": works_clean, "culprits": shared * works_clean, "stuck_files": list(stuck)}
    tried |= {"temporary_folders": {"/tmp": "usable", **dict(folders)}, "tight_limits": dict(tight)}
    return hosts.measured(**{"report": None, "experiment": tried, **changes})


@pytest.mark.parametrize(
    ("measured", "expected", "words"),
    [
        (failed(False, {"/tmp": "full"}), "tmp_full", "du -sh"),
        (failed(False, {"/tmp": "closed"}), "tmp_closed", "1777"),
        (failed(True, {"/scratch": "absent"}), "variable_breaks_tool", "unset TMPDIR"),
        (failed(True, stuck=["/tmp/a b"]), "session_files_stuck", "rm '/tmp/a b'"),
        (failed(False, stuck=["/tmp/another-release"]), "no_report", "unknown"),
        (failed(True), "shared_lock_refused", "/tmp/nvidia"),
        (failed(False, tight={"fsize": 102400}), "limit_breaks_tool", "ulimit -f"),
        (failed(False, report="a", finished=False, exit_status=135), "program_fails_under_tool", "unknown"),
    ],
)
def test_what_surrounds_nsys(measured, expected, words):
    [found] = causes.judge(hosts.make(), PROOFS["nsys"], measured)
    assert (found.id, words in found.remedy) == (expected, True)


def with_ncu(capability, chips, *patches, release="2025.1.1"):
    ncu = hosts.copy(release, None, path="/opt/ncu", chips=chips)
    present = {"copies": [ncu], "commands": {"/usr/local/bin/ncu": "/opt/ncu"}}
    return hosts.make(
        "ubuntu2404", hosts.gpu(capability, driver="580.65"), {"tools": {"ncu": present}}, *patches
    )


@pytest.mark.parametrize(
    ("said", "host", "expected", "words"),
    [
        (NOT_SUPPORTED, with_ncu("9.0", ["gh100"], {"processes": {"mps": True}}), "mps_running", "quit"),
        ("Profiling is not supported with MPS enabled", hosts.make(), "mps_running", "quit"),
        (NOT_SUPPORTED, with_ncu("9.0", ["gh100"]), "gpu_without_counters", "another GPU"),
        (NOT_SUPPORTED, with_ncu("9.0", ["ga100"]), "gpu_unsupported", "fits the GPU"),
        (
            "Error: Failed to initialize WDDM debugger interface.",
            hosts.make(),
            "debugging_forbidden",
            "registry",
        ),
    ],
)
def test_the_hosts_facts_choose_among_a_messages_causes(script, said, host, expected, words):
    [found] = judged(script(f"echo '{said}'"), host=host)
    assert (found.id, words in found.remedy) == (expected, True)


@pytest.mark.parametrize(
    ("capability", "chips", "words"), [("9.0", ["gv100", "ga100"], "predates"), ("7.0", ["tu102"], "dropped")]
)
def test_an_ncu_that_lacks_the_gpu_is_called_too_old_or_too_new(capability, chips, words):
    [found] = copies_in_use.in_use(with_ncu(capability, chips), ["ncu"])[0]["ncu"].findings
    assert (words in found.evidence, "latest" in found.remedy) == (True, False)


def test_a_release_that_is_too_new_is_not_told_to_ask_for_the_latest():
    host = hosts.make("ubuntu2204", hosts.V100, hosts.installed(hosts.copy("2026.5.1")))
    [found] = copies_in_use.in_use(host, ["nsys"])[0]["nsys"].findings
    assert ("too new" in found.remedy, "latest" in found.remedy) == (True, False)


def test_on_a_mig_instance_a_pass_tells_users_of_the_option(script, monkeypatch):
    monkeypatch.setattr(gpu_choice, "has_mig", lambda: True)
    [found] = judged(script(PASS))
    assert (found.id, "--clock-control none" in found.remedy) == ("mig_needs_option", True)


def test_in_a_sandbox_kernels_come_only_with_converted_timestamps(script):
    tables = (
        "CREATE TABLE StringIds AS SELECT 7 AS id, 'gpulab_probe' AS value;"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 7 AS shortName;"
    )
    export = f'import sqlite3; sqlite3.connect("proof.sqlite").executescript("{tables}")'
    setting = "grep -q RawGpuTimestamps=false ~/.config/NVIDIA*/nsys-config.ini"
    nsys = script(f"touch proof.sqlite; {setting} && python3 -c {shlex.quote(export)}")
    assert ids(judged(nsys, name="nsys_gpu")) == ["raw_timestamps_fail"]


@pytest.mark.parametrize(("on_path", "expected"), [(18, ["cupti_shadowed"]), (26, [])])
def test_an_older_cupti_on_the_library_path_shadows_a_wheels(tree, on_path, expected):
    """The libraries are stand-ins that give only their version."""
    files = {"cuda/lib64/libcupti.so.12": on_path, "site/nvidia/cuda_cupti/lib/libcupti.so.12": 26}
    flags = ("-shared", "-fPIC")
    top = tree(
        {
            name: stand_ins.compiled("version.c", *flags, f"-DAPI={api}").read_bytes()
            for name, api in files.items()
        }
    )
    variables = {"PATH": os.defpath, "LD_LIBRARY_PATH": f"{top}/cuda/lib64", "PYTHONPATH": f"{top}/site"}
    seen = {"likeness": {}, "error": None, "cuptis": cupti.on_library_path(shells.Session(variables, {}))}
    found = machine.cuptis_on_path(hosts.make("debian12", {"shells": {"ann": seen}}))
    assert ids(found) == expected
    assert all(f"LD_LIBRARY_PATH has {top}/cuda/lib64" in one.evidence for one in found)
