"""Plan, for each user who has VS Code, the install of NVIDIA's Nsight extension and of project files
(launch.json and others) that name this host's cuda-gdb and nvcc. A user's own file is only checked.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ......module_utils._provisioner.readers.homes import EXTENSION
from ......module_utils._provisioner.state.ledger import sha256_of
from ......module_utils._provisioner.types.machine import Arch
from ......module_utils._provisioner.types.users import ProjectFile
from ....._common.findings import Finding, curable
from ....model.plan import FindingsAndSteps, Outcome
from ...host import Host

INTELLISENSE_MODES: dict[Arch, str] = {"x86_64": "linux-gcc-x64", "aarch64": "linux-gcc-arm64"}
PROGRAM = "${fileDirname}/${fileBasenameNoExtension}"
BUILD_TASK = "nvcc: build the open file for debugging"


def users_with_editor(host: Host) -> list[str]:
    return [user for user, home in host.facts["homes"].items() if home.get("editors")]


def decide(host: Host, debugger: str) -> Outcome:
    users, notes = users_with_editor(host), []
    if without := ", ".join(user["name"] for user in host.facts["users"] if user["name"] not in users):
        evidence = f"Neither VS Code nor its server was found for {without}."
        remedy = "Once they have installed VS Code or connected with Remote-SSH, run set-up again."
        notes.append(Finding("vscode_absent", evidence, remedy))
    texts = {name: json.dumps(content, indent=4) + "\n" for name, content in project(host, debugger).items()}
    return Outcome.of(notes, *(_for_user(host, user, texts) for user in users))


def project(host: Host, debugger: str) -> dict[str, Any]:
    """Return each project file's content. The keys are those of the extension's package.json, 2024.1."""
    nvcc = host.facts["cuda"] and host.facts["cuda"]["nvcc"]
    launch = {"request": "launch", "program": PROGRAM, "debuggerPath": debugger}
    configurations = [
        {"name": "CUDA: launch", "type": "cuda-gdb", **launch, "preLaunchTask": BUILD_TASK},
        {
            "name": "CUDA: attach",
            "type": "cuda-gdb",
            "request": "attach",
            "processId": "${command:cuda.pickProcess}",
            "debuggerPath": debugger,
        },
        {
            "name": "CUDA: launch on a remote cuda-gdbserver",
            "type": "cuda-gdbserver",
            **launch,
            "server": "cuda-gdbserver",
            "target": {"host": "${input:host}", "port": "12345"},
        },
    ]
    ask_host = {"id": "host", "type": "promptString", "description": "Where cuda-gdbserver runs"}
    build = {
        "label": BUILD_TASK,
        "type": "process",
        "command": nvcc or "nvcc",
        "args": ["-g", "-G", "${file}", "-o", PROGRAM],
        "group": {"kind": "build", "isDefault": True},
        "problemMatcher": ["$nvcc"],
    }
    properties = {
        "name": "CUDA",
        "includePath": ["${workspaceFolder}/**"],
        "intelliSenseMode": INTELLISENSE_MODES.get(host.arch, "${default}"),
        **({"compilerPath": nvcc} if nvcc else {}),
    }
    return {
        "launch.json": {"version": "0.2.0", "configurations": configurations, "inputs": [ask_host]},
        "tasks.json": {"version": "2.0.0", "tasks": [build]},
        "c_cpp_properties.json": {"version": 4, "configurations": [properties]},
    }


def _for_user(host: Host, user: str, texts: dict[str, str]) -> FindingsAndSteps:
    home, files = host.facts["homes"][user], {}
    for name, text in texts.items():
        file = home["project_files"][name]
        path = file["path"]
        if file["sha256"] not in (None, host.facts["ledger"]["user_files"].get(path)):
            remedy = "Correct the file, or delete it and run set-up again."
            for mistake in _mistakes(host, file):
                yield Finding("vscode_file_unfit", f"{path} names {mistake}.", remedy)
        elif file["sha256"] != sha256_of(text.encode()):
            files[path] = text
            yield curable("vscode_incomplete", f"{path} is not up to date.", f"write {path}")
    lacks_extension = not all(editor["has_extension"] for editor in home["editors"])
    if lacks_extension:
        evidence = f"The VS Code of {user} lacks {EXTENSION}."
        yield curable("vscode_incomplete", evidence, f"install {EXTENSION} for {user}")
    if files or lacks_extension:
        yield {"editors": [{"user": user, "files": files, "vsix": host.settings.vscode_vsix}]}


def _mistakes(host: Host, file: ProjectFile) -> Iterator[str]:
    for program, exists in file["programs"].items():
        if not exists:
            yield f"{program}, which does not exist"
    mode = INTELLISENSE_MODES.get(host.arch)
    for found in file["intellisense_modes"]:
        is_for_linux = found.startswith(("linux-", "gcc-", "clang-"))
        if mode and is_for_linux and not found.endswith(mode.rpartition("-")[2]):
            yield f"the IntelliSense mode {found}, where this host needs {mode}"
