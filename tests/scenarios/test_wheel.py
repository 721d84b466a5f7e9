"""The command from pip, pipx and uv, for a user on a host that set-up never saw and that has no Ansible.

The installers, nsys, Lmod and Environment Modules are real. The toolkits and the conda environment are
stand-ins: folders with their layout around the real nsys.
"""

import json
import re
import sys
from pathlib import Path

import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.bed import Bed, release
from tests.bed.fresh import CA_BUNDLE, share_route_to_pypi
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.pythons import pip_settings
from tests.bed.shell import run
from tests.nsys_crashes import retry_our_capture

from .support import TRAIN

pytestmark = pytest.mark.xdist_group("wheel")

WHEEL, GIT_URL = "/srv/wheels/*.whl", "git+file://localhost/srv/origin.git"
INSTALLERS = {
    "pip": "python3 -m venv own && own/bin/pip install {} && ln -s ~/own/bin/gpulab-profiling .local/bin",
    "pipx": "pipx install {}",
    "uv": "python3 -m venv uv && uv/bin/pip install uv && uv/bin/uv tool install --no-managed-python {}",
}
APT_INSTALL = "apt-get install --yes --no-install-recommends"
IN_NSIGHT_COMPUTE = f"nsight-compute-{CURRENT}/host"
# Where the host has nsys, and what the user's shell does first.
PLACES = {
    "PATH": ("/srv/site/any", "PATH=$PATH:/srv/site/any/target-linux-x64"),
    "a toolkit": (f"/usr/local/cuda-13.1/nsight-systems-{CURRENT}", ":"),
    "CUDA_HOME": (f"/srv/site/cuda/nsight-systems-{CURRENT}", "export CUDA_HOME=/srv/site/cuda"),
    "conda": (f"/srv/site/env/{IN_NSIGHT_COMPUTE}", "export CONDA_PREFIX=/srv/site/env"),
    "lmod": ("/srv/site/any", ". /usr/share/lmod/lmod/init/bash; module use /srv/modules"),
    "environment-modules": ("/srv/site/any", ". /usr/share/modules/init/bash; module use /srv/modules"),
}


@pytest.fixture(scope="module")
def unmanaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    origin = release.repository(folder / "origin")
    run(sys.executable, "-m", "pip", "wheel", "--wheel-dir", folder, origin)
    run("git", "bundle", "create", folder / "origin.bundle", "--all", cwd=origin)
    [wheel] = folder.glob("*.whl")  # and no dependency's
    with Bed() as bed:
        nsys = real_tools.nsys_with_stats(CURRENT)
        host = bed.start("debian12", podman_options=[f"--volume={nsys}:/srv/nsys:ro"])
        packages = "git python3-venv pipx libdw1 libglib2.0-0"
        host.run(f"apt-get update && {APT_INSTALL} {packages}")
        share_route_to_pypi(host)
        host.put(f"/srv/wheels/{wheel.name}", wheel)
        host.put("/srv/origin.bundle", folder / "origin.bundle")
        host.run("git clone --bare /srv/origin.bundle /srv/origin.git && chown -R ann /srv/origin.git")
        host.put("/srv/train.py", TRAIN)
        host.put(
            f"/srv/modules/Nsight-Systems/{CURRENT}",
            "#%Module\nprepend-path PATH /srv/site/any/target-linux-x64\n",
        )
        yield host


def install(host, installer, source):
    index = pip_settings().get("index-url")
    route = f"export SSL_CERT_FILE={CA_BUNDLE}" + (f" UV_DEFAULT_INDEX={index}" if index else "")
    host.run("rm -rf /srv/site /usr/local/cuda* ~ann/{own,uv,job,.local}")
    host.run(f"mkdir -p job .local/bin; {route}; {INSTALLERS[installer].format(source)}", "ann")


def put_nsys(host, folder):
    host.run(f"mkdir -p {Path(folder).parent} && cp -r /srv/nsys {folder}")


def command(host, arguments, before=":"):
    return host.run(f"cd job; {before}; ~/.local/bin/gpulab-profiling {arguments}", "ann", check=False)


@pytest.mark.parametrize(
    ("installer", "source", "place"),
    [
        ("pip", WHEEL, "a toolkit"),
        pytest.param("pip", GIT_URL, "PATH", marks=pytest.mark.slow),
        pytest.param("pipx", WHEEL, "lmod", marks=pytest.mark.slow),
        pytest.param("pipx", GIT_URL, "conda", marks=pytest.mark.slow),
        pytest.param("uv", WHEEL, "CUDA_HOME", marks=pytest.mark.slow),
        pytest.param("uv", GIT_URL, "environment-modules", marks=pytest.mark.slow),
    ],
)
def test_it_installs_finds_the_hosts_nsys_and_says_what_is_slow(unmanaged, installer, source, place):
    folder, before = PLACES[place]
    install(unmanaged, installer, source)
    put_nsys(unmanaged, folder)
    if "module use" in before:  # each of the two packages replaces the other
        unmanaged.run(f"{APT_INSTALL} {place}")

    line = "capture --name run python3 /srv/train.py 2"
    captured = retry_our_capture(unmanaged, lambda: command(unmanaged, line, f"rm -f run.*; {before}"))

    assert captured.returncode == 0, captured.stderr
    stored = json.loads(unmanaged.run("cat job/run.json", "ann").stdout)
    assert stored["measured"]["program"] == f"{folder}/target-linux-x64/nsys"
    assert "(train.py:" in stored["summary"]["top"]["python"][0]["name"]
    assert f"(build {command_file.sha256()[:12]})" in command(unmanaged, "--version").stdout
    assert unmanaged.run("find ~ann /usr /opt -name ansible -o -name 'ansible_core*'").stdout == ""


@pytest.mark.slow
def test_the_doctors_remedies_need_no_collection_and_work(unmanaged):
    install(unmanaged, "pip", WHEEL)
    unmanaged.run(f"{APT_INSTALL} lmod")
    folder, before = PLACES["lmod"]
    missing = command(unmanaged, "doctor", before)
    put_nsys(unmanaged, folder)
    found = command(unmanaged, "doctor --format json", before)

    assert (missing.returncode, "What you can do" in missing.stdout) == (1, True)
    assert "conda install" in missing.stdout
    answer = json.loads(found.stdout)
    assert (found.returncode, answer["tools"]["nsys"]["release"]) == (0, CURRENT)
    assert not re.search(r"(?i)set-up|profiling_[a-z]", missing.stdout + found.stdout)
    [step] = re.findall("`(.*)`", answer["for_you"][0]["remedy"])
    assert step == "module load Nsight-Systems"
    assert CURRENT in unmanaged.run(f"{before}; {step}; nsys --version", "ann").stdout


@pytest.mark.slow
def test_a_conda_environment_supplies_the_library_that_the_system_lacks(unmanaged):
    """conda-forge's nsys does not look in its own environment for libdw."""
    install(unmanaged, "pip", WHEEL)
    folder, before = PLACES["conda"]
    put_nsys(unmanaged, folder)
    system, own = "/usr/lib/x86_64-linux-gnu", "/srv/site/env/lib"
    unmanaged.run(f"mkdir /srv/site/env/conda-meta {own}; mv {system}/libdw[.-]* {own}; ldconfig")
    try:
        lacking = command(unmanaged, "doctor --quick", before)
        line = "capture python3 /srv/train.py 1"
        captured = retry_our_capture(unmanaged, lambda: command(unmanaged, line, before))
        [step] = re.findall("`(export LD_.*)`", lacking.stdout)
        cured = command(unmanaged, "doctor --quick", f"{before}; {step}")
    finally:
        unmanaged.run(f"mv {own}/* {system}; ldconfig")

    assert (captured.returncode, "(train.py:" in captured.stderr) == (0, True), captured.stderr
    assert (lacking.returncode, cured.returncode, "libdw" in cured.stdout) == (1, 0, False)
