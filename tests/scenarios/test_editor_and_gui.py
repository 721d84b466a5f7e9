"""VS Code, and what a GUI on another machine needs."""

import json
import zipfile

import pytest

from tests.bed import conda
from tests.bed.mirror import cuda_tools
from tests.checks import findings, proofs

from .support import examine, remove, set_up

pytestmark = pytest.mark.slow

PROJECT = "cuda-project/.vscode"
SERVER = "/opt/code-server"


@pytest.fixture
def vsix(tmp_path):
    """Stands in for NVIDIA's extension, with its id and nothing else."""
    manifest = {"publisher": "NVIDIA", "name": "nsight-vscode-edition", "version": "2024.1.0"}
    with zipfile.ZipFile(tmp_path / "nsight.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest | {"engines": {"vscode": "^1.76.0"}}))
    return str(tmp_path / "nsight.vsix")


def test_case_b_a_real_vs_code_server_gets_the_extension_and_a_users_own_file_stays(bed, vsix):
    server = conda.environment("code-server", "code-server 4.114.*", SERVER)
    host = bed.start("ubuntu2204", podman_options=[f"--volume={server}:{SERVER}:ro"])
    bed.mirror.publish("compute/cuda/repos/ubuntu2204/x86_64", cuda_tools.toolkit_parts("12.9"))
    start = f'#!/bin/sh\nexec {SERVER}/bin/node {SERVER}/share/code-server/out/node/entry.js "$@"\n'
    host.put("/usr/local/bin/code-server", start, 0o755)
    own = '{"configurations": [{"intelliSenseMode": "linux-gcc-arm64"}]}  // mine\n'
    host.run(f"mkdir -p {PROJECT} && cat >{PROJECT}/c_cpp_properties.json", "ann", stdin=own.encode())
    host.variables |= {"profiling_users": "ann", "profiling_tools": "vscode", "profiling_source": "nvidia"}

    host.run("echo 'touch ~/ran' >>.profile", "ann")
    host.run("rm -f ~ann/ran")

    entry = set_up(host, vscode_vsix=vsix)

    assert "ran" not in host.run("ls ~ann").stdout.split()
    assert proofs(entry) == {"cuda_gdb": "not_run", "vscode": "passed"}
    assert "nvidia.nsight-vscode-edition" in host.run("code-server --list-extensions", "ann").stdout
    launch = json.loads(host.run(f"cat {PROJECT}/launch.json", "ann").stdout)
    [debugger] = {configuration["debuggerPath"] for configuration in launch["configurations"]}
    assert "12.9" in host.run(f"{debugger} --version", "ann").stdout
    assert host.run(f"cat {PROJECT}/c_cpp_properties.json", "ann").stdout == own
    assert "linux-gcc-x64" in findings(entry)["vscode_file_unfit"]
    assert host.run("find /home/ann ! -user ann").stdout == ""

    host.run(f"sed -i 's,{debugger},/opt/gone/cuda-gdb,' {PROJECT}/launch.json", "ann")
    edited = set_up(host, vscode_vsix=vsix, fails=True)
    assert edited["changes"] == []
    assert "/opt/gone/cuda-gdb does not exist" in findings(edited)["proof_failed"]

    assert "launch.json stays: its user has edited it" in remove(host)
    assert host.run(f"ls {PROJECT}", "ann").stdout.split() == ["c_cpp_properties.json", "launch.json"]
    assert "nvidia" not in host.run("code-server --list-extensions", "ann").stdout


def test_case_a_a_remote_target_gets_nc_and_a_talking_shell_is_found(bed):
    host = bed.start("ubuntu2204")
    host.variables |= {"profiling_users": "ann,bob", "profiling_tools": "remote_target"}

    entry = set_up(host)

    assert "install netcat-openbsd" in entry["changes"]
    assert proofs(entry) == {"remote_target": "passed"}

    host.run("sed -i '1i echo Welcome' .bashrc", "ann")
    assert "login_shell_noisy" not in findings(set_up(host))
    own = examine(host, personal_shells=True)
    # Not for the account that Ansible logs in as.
    host.run("sed -i '1i [ $USER != ann ] || echo Welcome' /etc/bash.bashrc")
    of_the_site = set_up(host, fails=True)

    assert of_the_site["changes"] == []
    for noisy in (own, of_the_site):
        assert "The shell of ann prints" in findings(noisy)["login_shell_noisy"]
        assert "SFTP does not answer" in findings(noisy)["proof_failed"]
