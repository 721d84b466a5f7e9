"""Nsight Visual Studio Code Edition: the extension, and project files that fit the host."""

from __future__ import annotations

import json
from typing import Any

from ......module_utils._provisioner.readers.homes import EXTENSION
from ......module_utils._provisioner.state.ledger import sha256_of
from ......module_utils._provisioner.types.machine import Arch
from ......module_utils._provisioner.types.users import ProjectFile
from ....._common.findings import Finding, curable
from ....model.plan import EditorStep, Outcome
from ...host import Host

INTELLISENSE_MODES: dict[Arch, str] = {"x86_64": "linux-gcc-x64", "aarch64": "linux-gcc-arm64"}
PROGRAM = "${fileDirname}/${fileBasenameNoExtension}"
BUILD_TASK = "nvcc: build the open file for debugging"


def users_with_editor(host: Host) -> list[str]:
    return [user for user, home in host.facts["homes"].items() if home.get("editors")]


def decide(host: Host, debugger: str) -> Outcome:
    users = users_with_editor(host)
    without = ", ".join(user["name"] for user in host.facts["users"] if user["name"] not in users)
    notes = []
    if without:
        remedy = "Once they have installed VS Code or connected with Remote-SSH, run set-up again."
        notes.append(
            Finding("vscode_absent", f"Neither VS Code nor its server was found for {without}.", remedy)
        )
    texts = {name: json.dumps(content, indent=4) + "\n" for name, content in project(host, debugger).items()}
    return Outcome.merged(Outcome(notes, {}), *(_for_user(host, user, texts) for user in users))


def project(host: Host, debugger: str) -> dict[str, Any]:
    """The keys are those of the extension's package.json, 2024.1."""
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


def _for_user(host: Host, user: str, texts: dict[str, str]) -> Outcome:
    home, findings, files = host.facts["homes"][user], [], {}
    for name, text in texts.items():
        file = home["project_files"][name]
        if file["sha256"] not in (None, host.facts["ledger"]["user_files"].get(file["path"])):
            findings += _unfit(host, file)
        elif file["sha256"] != sha256_of(text.encode()):
            files[file["path"]] = text
            findings.append(
                curable("vscode_incomplete", f"{file['path']} is not up to date.", f"write {file['path']}")
            )
    if not all(editor["has_extension"] for editor in home["editors"]):
        evidence = f"The VS Code of {user} lacks {EXTENSION}."
        findings.append(curable("vscode_incomplete", evidence, f"install {EXTENSION} for {user}"))
    step: EditorStep = {"user": user, "files": files, "vsix": host.settings.vscode_vsix}
    return Outcome(findings, {"editors": [step] if any(finding.change for finding in findings) else []})


def _unfit(host: Host, file: ProjectFile) -> list[Finding]:
    """A user's own file is judged, and left as it is."""
    mode = INTELLISENSE_MODES.get(host.arch, "")
    problems = [
        f"{program}, which does not exist" for program, exists in file["programs"].items() if not exists
    ]
    problems += [
        f"the IntelliSense mode {found}, where this host needs {mode}"
        for found in file["intellisense_modes"]
        if mode
        and found.startswith(("linux-", "gcc-", "clang-"))
        and not found.endswith(mode.rpartition("-")[2])
    ]
    remedy = "Correct the file, or delete it and run set-up again."
    return [Finding("vscode_file_unfit", f"{file['path']} names {problem}.", remedy) for problem in problems]
