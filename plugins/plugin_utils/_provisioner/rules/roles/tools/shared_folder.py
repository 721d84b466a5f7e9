"""Plan the commands and modulefiles through which users get the releases in ``profiling_install_dir``, and
check that loading them gives the chosen release.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ......module_utils._common import launcher_script
from ......module_utils._common.errors import required
from ......module_utils._provisioner.name_lists import short_list
from ......module_utils._provisioner.readers.shared_folder import MODULES, OWN_MODULE, Folders, is_among
from ....._common.finding_kinds import FindingId
from ....._common.findings import Finding, curable
from ....._common.version import VERSION
from ....model.catalog import TOOLS
from ....model.choice import Choice
from ....model.plan import FindingsAndSteps, FolderFile, Outcome
from ....model.tool import Tool
from ... import failures
from ...host import Host
from ...releases import candidates
from . import modulefiles, predicted_paths


def decide(host: Host, choices: Mapping[str, Choice], command_sha256: str | None) -> Outcome:
    """Without ``command_sha256``, the command gpulab-profiling is left out."""
    parts = []
    for name, choice in choices.items():
        tool, module = TOOLS[name], MODULES[TOOLS[name].name]
        copies = {str(found.release): required(found.path) for found in candidates.installed(host, tool)}
        copies[choice.release] = predicted_paths.copy_of(host, tool, choice)["path"]
        files = [_command(host, tool, release, path) for release, path in copies.items()]
        # A GUI shares its module with the tool whose reports it opens, whose release is the default.
        default = choices.get(tool.opens_reports_of or name, choice).release
        files += _module(host, module, list(copies), default)
        found = Outcome.of(_write(host, "tool_not_on_path", f"{module}/{choice.release}", files))
        found = found if found.findings else Outcome.of(_as_loaded(host, tool, choice))
        parts.append(Outcome([replace(finding, tool=name) for finding in found.findings], found.plan))
    if command_sha256 and host.settings.host_command:
        command = FolderFile(
            path=f"{_folders(host).commands(OWN_MODULE)}/{VERSION}/{OWN_MODULE}", executable=True
        )
        files = [command, *_module(host, OWN_MODULE, [VERSION], VERSION)]
        parts.append(
            Outcome.of(_write(host, "command_missing", f"{OWN_MODULE}/{VERSION}", files, command_sha256))
        )
    return Outcome.merged(*parts, Outcome.of(_not_searched(host)))


def how_to_load(host: Host, tool: Tool) -> str:
    modules = host.facts["modules"].get(host.facts["prover"]["name"])
    if host.settings.module_dir and modules and modules["search_path"] is not None:
        return f"module load {MODULES[tool.name]}"
    return f"export PATH={_folders(host).commands(MODULES[tool.name])}/default:$PATH"


def _folders(host: Host) -> Folders:
    return Folders(required(host.folder)["path"], host.settings.module_dir, host.arch)


def _command(host: Host, tool: Tool, release: str, program: str) -> FolderFile:
    """Start the copy by a script, as some of the tools look for their files beside the name they ran as."""
    path = f"{_folders(host).commands(MODULES[tool.name])}/{release}/{tool.commands[0]}"
    if tool.name == "nsys":
        return FolderFile(path=path, link=program)
    return FolderFile(path=path, text=launcher_script.render(program), executable=True)


def _module(host: Host, module: str, releases: list[str], default: str) -> list[FolderFile]:
    """The default comes first, so that a new modulefile is never the default for being the newest."""
    install_dir, folder = required(host.settings.install_dir), f"{host.settings.module_dir}/{module}"
    link = FolderFile(path=f"{_folders(host).commands(module)}/default", link=default)
    if not host.settings.module_dir:
        return [link]
    texts = {release: modulefiles.of_release(install_dir, module, release) for release in releases}
    first = {default: texts[default]} if default in texts else {}
    texts = {**first, ".version": modulefiles.of_default(install_dir, module), **texts}
    return [link, *(FolderFile(path=f"{folder}/{name}", text=text) for name, text in texts.items())]


def _write(
    host: Host, finding_id: FindingId, what: str, files: list[FolderFile], sha256: str = ""
) -> FindingsAndSteps:
    """``sha256`` is that of the one file which has neither a link nor a text."""
    folder = required(host.folder)

    def state(file: FolderFile) -> str:
        return file.get("link") or (
            hashlib.sha256(file["text"].encode()).hexdigest() if "text" in file else sha256
        )

    differing = [file for file in files if folder["files"].get(file["path"]) != state(file)]
    # What the site wrote or edited stays. Whether it gives the right release shows when it is loaded.
    due = [
        file for file in differing if file["path"] not in folder["files"] or file["path"] in folder["ours"]
    ]
    if not due:
        return
    evidence = f"For {what}, these are absent or outdated: {short_list([file['path'] for file in due])}."
    if folder["obstacle"]:
        remedy = failures.REMEDIES["shared_folder_closed"]
        yield Finding(finding_id, f"{evidence} This host cannot write them, as {folder['obstacle']}.", remedy)
    else:
        place = host.settings.module_dir or folder["path"]
        yield curable(
            finding_id,
            evidence,
            f"make {what} the default {'module ' if host.settings.module_dir else ''}in {place}",
        )
        yield {"folder_files": due}


def _has_shell(host: Host) -> bool:
    """Whether the shell of the first user has answered. Otherwise nothing is known of their modules."""
    shell = host.facts["shells"].get(host.facts["prover"]["name"])
    return bool(shell and not shell["error"])


def _as_loaded(host: Host, tool: Tool, choice: Choice) -> Iterator[Finding]:
    present = host.tool(tool)
    if _has_shell(host) and present.for_user != choice.path:
        got = present.for_user or f"no {tool.commands[0]}"
        evidence = f"After `{how_to_load(host, tool)}`, users get {got}, and not {choice.path}."
        remedy = f"See which file `module show {MODULES[tool.name]}` reads, and change the site's default."
        yield Finding("tool_not_on_path", evidence, remedy)


def _not_searched(host: Host) -> Iterator[Finding]:
    folder, prover = host.settings.module_dir, host.facts["prover"]["name"]
    if not folder or not _has_shell(host):
        return
    modules = host.facts["modules"].get(prover)
    if not modules or modules["search_path"] is None:
        evidence = "Users' shells have no command `module`, so the tools were proved through PATH."
        yield Finding("modulefiles_not_searched", evidence, "Install Lmod or Environment Modules.")
    elif not is_among(folder, modules["search_path"]):
        remedy = f"Add it to the site's MODULEPATH. Until then, users first run `module use {folder}`."
        yield Finding("modulefiles_not_searched", f"{folder} is not on the users' MODULEPATH.", remedy)
