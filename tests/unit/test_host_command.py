"""The command gpulab-profiling as the one file that hosts get, and set-up's rules for it."""

import hashlib
import json
import os
import subprocess

import pytest
import yaml

from plugins.plugin_utils._provisioner.engine import (
    command_file,
    saved_facts,
)
from plugins.plugin_utils._provisioner.flows import doctor, setup
from plugins.plugin_utils._provisioner.rules.roles.tools import (
    host_command,
)

from . import hosts
from .fake_remote import FakeHost


@pytest.fixture
def command(tmp_path):
    """Runs a copy of the file on this machine, which is not set up."""
    file = tmp_path / "gpulab-profiling"
    file.write_bytes(command_file.content())
    file.chmod(0o755)

    def run(*arguments, text=b"", **variables):
        environment = {"PATH": f"{tmp_path}/bin:{os.defpath}", "PYTHONHOME": "/broken", "HOME": tmp_path}
        environment |= variables
        done = subprocess.run(
            [file, *arguments], input=text, env=environment, capture_output=True, check=False
        )
        return done.returncode, (done.stdout + done.stderr).decode()

    return run


def test_help_has_examples_and_the_version_names_the_release_and_the_build(command):
    assert "gpulab-profiling explain ERR_NVGPUCTRPERM" in command("--help")[1]
    version = yaml.safe_load((command_file.PLUGINS.parent / "galaxy.yml").read_text())["version"]
    build = hashlib.sha256(command_file.content()).hexdigest()[:12]
    assert command("--version") == (0, f"gpulab-profiling {version} (build {build})\n")


@pytest.mark.parametrize(
    ("arguments", "text", "words"),
    [
        ((), b"", "usage:"),
        (("doctor", "--tools", "nsight"), b"", "nsight"),
        (("capture", "--slow", "--", "true"), b"", "usage: gpulab-profiling capture"),
        (("capture", "--tool", "ncu", "--", "true"), b"", "doctor --tools ncu"),
        (("doctor", "--save-facts", "/etc/passwd"), b"", "exists already"),
        (("explain",), b"x" * (2**23 + 1), "larger than 8 MiB"),
    ],
    ids=[
        "no command",
        "an unknown tool",
        "an unknown option",
        "no profiler",
        "a file in the way",
        "a huge log",
    ],
)
def test_bad_use_is_refused_with_its_cause(command, arguments, text, words):
    status, said = command(*arguments, text=text)
    assert (status, words in said, "Traceback" in said) == (2, True, False)


def test_explain_takes_words_or_a_log_and_leaves_other_text_unknown(command):
    line = "Exportation error: Invalid version prefix"
    status, said = command("explain", *line.split())
    assert (status, ".qdstrm" in said) == (0, True)
    assert command("explain", text=b"\xff\xfe\r\n\x1b[31m" + line.encode() + b"\r\n") == (status, said)
    assert command("explain", "make: *** No targets.")[0] == 1


def test_the_doctor_names_a_broken_copy_and_its_facts_replay(command, script, tmp_path):
    nsys = script("printf 'it is \\033[2J broken'; exit 1", "bin/nsys")
    status, said = command(
        "doctor", "--tools", "nsys", "--save-facts", tmp_path / "facts.json", TOKEN="hunter2"
    )
    assert (status, said.splitlines()[:2]) == (1, ["nsys: fails", f"  You get {nsys}."])
    assert "\x1b" not in said
    assert "hunter2" not in (tmp_path / "facts.json").read_text()

    answer = json.loads(command("doctor", "--tools=nsys", "--format=json")[1])
    replay = FakeHost(replay=str(tmp_path / "facts.json"))
    replay.take(doctor.examine)
    told = {found["id"] for found in answer["for_you"] + answer["for_your_admin"]}
    assert (answer["works"], replay.state.verdict, told <= set(replay.found)) == (False, "not_ready", True)
    assert saved_facts.load(tmp_path / "facts.json").facts["prover"]["name"] == answer["user"]


def test_set_up_sends_the_file_only_when_it_differs():
    bare = FakeHost("first-run")
    bare.take(setup.assess, setup.install_command)
    assert bare.options_of("host_command") == [{"settings": {}, "src": "/remote/gpulab-profiling"}]

    changed = FakeHost("rerun", "first-run", proof_timeout="30", proxy="http://me:hunter2@proxy.example")
    changed.take(setup.assess, setup.install_command)
    assert changed.changes == ["write /etc/gpulab-profiling.json"]
    assert changed.options_of("host_command") == [{"settings": {"profiling_proof_timeout": 30}}]


@pytest.mark.parametrize(
    ("python", "settings", "expected"),
    [
        ("3.6", {}, ["command_impossible"]),
        (None, {}, ["command_impossible"]),
        ("3.12", {"host_command": "no"}, []),
    ],
)
def test_where_it_is_not_installed(python, settings, expected):
    absent = {"command": {"sha256": None, "settings_sha256": None, "python": python}}
    outcome = host_command.decide(hosts.make("debian12", absent, **settings), "checksum")
    assert ([found.id for found in outcome.findings], outcome.plan) == (expected, {})


@pytest.mark.parametrize("wanted", [True, False])
def test_take_back_removes_it_only_once_it_is_turned_off(wanted):
    entry = {"kind": "file", "name": "/usr/local/bin/gpulab-profiling", "user": None, "dependency": False}
    host = FakeHost("rerun", facts=[{"ledger": {"list": [entry]}}], take_back=True, host_command=wanted)
    host.take(setup.assess)
    assert ("take_back" in host.state.plan) != wanted
