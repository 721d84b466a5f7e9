"""Plan the steps from a tool's chosen release to a command that works: install or repair its package, test
it before users are switched to it, and link it into /usr/local/bin (or, for CUPTI, onto the loader's path).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ......module_utils._common import launcher_script
from ......module_utils._common.errors import required
from ......module_utils._provisioner.name_lists import short_list
from ......module_utils._provisioner.types.tools import Copy
from ....._common.finding_kinds import FindingId
from ....._common.findings import Finding, curable
from ....model.catalog import NSYS
from ....model.choice import Choice
from ....model.plan import FindingsAndSteps, LauncherStep, Link, Outcome
from ....model.tool import Tool
from ...host import Host
from . import predicted_paths, shadows

OUR_FOLDER = "/usr/local/bin"
# RHEL's and SUSE's sudo leave /usr/local/bin out of secure_path.
SUDO_FOLDER = "/usr/bin"


def decide(host: Host, tool: Tool, choice: Choice) -> Outcome:
    copy = predicted_paths.copy_of(host, tool, choice)
    module = host.tool(tool).modules.get(copy["path"])
    is_linked = not host.folder and not module
    path_work = (
        list((_commands if tool.commands else _library)(host, tool, choice, copy)) if is_linked else []
    )
    is_new_default = host.tool(tool).default != copy["path"] if host.folder else path_work
    is_switch = choice.replaces and choice.replaces != copy["path"] and is_new_default
    findings, plan = Outcome.of(
        choice.findings,
        _install(host, tool, choice, copy),
        _damage(tool, choice, copy),
        _importer(copy) if tool == NSYS else (),
        [{"trials": [tool.name]}] if is_switch else (),
        path_work,
        _toolkit_scripts(host, copy) if tool == NSYS and is_linked else (),
        [_from_module(tool, choice, module)] if module else (),
    )
    # While the commands are not yet linked, every user would seem to get the wrong copy.
    if choice.path and not path_work and not host.folder:
        findings += shadows.find(host, tool, copy)
    # A note on the source names no tool, so that it appears once, however many tools a package holds.
    findings = [found if found.id == "source_note" else replace(found, tool=tool.name) for found in findings]
    return Outcome(findings, plan)


def _from_module(tool: Tool, choice: Choice, module: str) -> Finding:
    evidence = f"Users get {tool.label} {choice.release} from the site's module {module}."
    return Finding("tool_from_module", evidence, "")


def _install(host: Host, tool: Tool, choice: Choice, copy: Copy) -> FindingsAndSteps:
    if not choice.offer:
        return
    if not choice.path:
        change = f"install {_offer(choice)}, with any library that it lacks"
        if not host.installs_packages:
            change = f"unpack {_offer(choice)} into {choice.offer['spec']}"
        yield curable("tool_missing", f"{tool.label} {choice.release} is not installed.", change)
        old = host.tool(tool).copy(choice.replaces)
        if tool.alternative and old and old["path"] != copy["path"] and _may_link(host, tool, old):
            # Otherwise the new package's alternative would switch users before the release is tested.
            yield {"holds": [_link(tool, tool.commands[0], old["path"])]}
    if not choice.path or copy["damaged"]:
        yield {"installs": [{"specs": [choice.offer["spec"]], "source": choice.source}]}
    if brought := ", ".join(required(choice.offer["simulation"])["driver_libraries"]):
        evidence = f"This host has no GPU driver, and the tools bring these parts of one: {brought}."
        remedy = (
            "Before you install a driver from NVIDIA, remove them and use profiling_source=nvidia instead."
        )
        yield Finding("source_note", evidence, remedy)


def _offer(choice: Choice) -> str:
    offer = required(choice.offer)
    return f"{offer['name']} {offer['version']} from {choice.source}"


def _damage(tool: Tool, choice: Choice, copy: Copy) -> Iterator[Finding]:
    if not copy["damaged"]:
        return
    evidence = (
        f"Files of {tool.label} {choice.release} are missing or altered: {short_list(copy['damaged'])}."
    )
    remedy = (
        f"Run set-up, which installs {copy['package'] or 'this release'} again if a source "
        "still offers it and the package is not held."
    )
    if choice.offer:
        yield curable("tool_damaged", evidence, f"reinstall {_offer(choice)}")
    else:
        yield Finding("tool_damaged", evidence, remedy)


def _toolkit_scripts(host: Host, copy: Copy) -> FindingsAndSteps:
    """Where a CUDA toolkit's nsys is a script that starts an absent release, link our nsys in as that.

    The script itself is not edited. Unused toolkits get the link too, as any user may put one on PATH.
    """
    links = {}
    # Through the command, so that the link follows a later change of release.
    target = f"{SUDO_FOLDER if copy['origin'] == 'distribution' else OUR_FOLDER}/nsys"
    for script in host.tool(NSYS).copies:
        if script["awaits"] and script["root_owned"] and copy["root_owned"]:
            link = f"{script['awaits']}/{PurePosixPath(copy['path']).parent.name}/nsys"
            evidence = f"{script['path']} is a script that starts {link}, which does not exist."
            yield curable("toolkit_script_empty", evidence, f"link {link} to {target}")
            links[link] = Link(path=link, target=target)
    yield {"links": list(links.values())}


def _importer(copy: Copy) -> FindingsAndSteps:
    if copy["stray_helper"]:
        folder = PurePosixPath(copy["stray_helper"]).parent
        link = PurePosixPath(copy["path"]).parent.parent / folder.name
        evidence = f"nsys looks for its importer in {link}, and the package put it in {folder}."
        yield curable("nsys_importer_missing", evidence, f"link {link} to {folder}")
        yield {"repairs": [{"path": str(link), "target": str(folder)}]}


def _library(host: Host, tool: Tool, choice: Choice, copy: Copy) -> FindingsAndSteps:
    comes_on_the_path = not choice.path and copy["origin"] == "distribution"
    if copy["root_owned"] and not comes_on_the_path and copy["path"] not in host.facts["libraries"].values():
        folder = str(PurePosixPath(copy["path"]).parent)
        evidence = f"Programs cannot load {tool.label} {choice.release} without LD_LIBRARY_PATH."
        change = f"put {tool.label}'s libraries in {folder} on the loader's path"
        yield curable("tool_not_on_path", evidence, change)
        yield {"cupti_folders": [folder]}


def _may_link(host: Host, tool: Tool, copy: Copy, command: str | None = None) -> bool:
    """Whether to link the copy: not a user's or a module's, and not over the site's own script."""
    ours = f"{OUR_FOLDER}/{command or tool.commands[0]}"
    is_systems = copy["root_owned"] and not host.folder and copy["path"] not in host.tool(tool).modules
    return is_systems and host.tool(tool).commands[ours] != ours


def _link(tool: Tool, command: str, target: str) -> Link:
    link = Link(path=f"{OUR_FOLDER}/{command}", target=target)
    return {**link, "alternative": command} if tool.alternative else link


def _commands(host: Host, tool: Tool, choice: Choice, copy: Copy) -> FindingsAndSteps:
    targets = {tool.commands[0]: copy["path"]}
    targets.update({name: str(PurePosixPath(copy["path"]).with_name(name)) for name in copy["beside"]})
    for name, target in targets.items():
        if _may_link(host, tool, copy, name):
            yield from _command(host, tool, choice, copy, name=name, target=target)


def _command(
    host: Host, tool: Tool, choice: Choice, copy: Copy, *, name: str, target: str
) -> FindingsAndSteps:
    """Make the command lead to the target, also under sudo: by a link, or by a script where one is needed."""
    ours, sudos = f"{OUR_FOLDER}/{name}", f"{SUDO_FOLDER}/{name}"
    resolves_to = dict(host.tool(tool).commands)
    if choice.offer and not choice.path:
        # The distribution's package brings the command. NVIDIA's registers an alternative, which takes
        # effect unless it is held on the old release.
        resolves_to[sudos] = target if copy["origin"] == "distribution" else resolves_to[sudos]
        if tool.alternative and choice.replaces:
            resolves_to[ours] = choice.replaces
        elif tool.alternative and copy["origin"] == "nvidia" and not choice.offer["spec"].startswith("/"):
            resolves_to[ours] = target

    stray = copy["stray_helper"] if tool != NSYS else None
    arguments = ["--injection-path", str(PurePosixPath(stray).parent)] if stray else []
    launcher = host.tool(tool).launchers.get(ours)
    misses_target = (resolves_to[ours] or resolves_to[sudos]) != target
    own_tmpdir = tool.name == "cuda_gdb" and host.facts["shared_files"]["noexec"]
    why: tuple[FindingId, str] = ("tool_not_on_path", f"{ours} does not lead to {name} {choice.release}.")
    if stray:
        why = ("injection_library_missing", f"{name} does not look for its injection library at {stray}.")
    elif own_tmpdir and not misses_target:
        why = ("tmp_noexec", f"/tmp is mounted noexec, and {name} runs a program from there.")

    if arguments or own_tmpdir or launcher or (tool.needs_launcher and (misses_target or resolves_to[ours])):
        if launcher != launcher_script.render(target, arguments=arguments, own_tmpdir=own_tmpdir):
            yield curable(*why, f"write {ours}, which starts {target}")
            step = LauncherStep(path=ours, program=target, arguments=arguments, own_tmpdir=own_tmpdir)
            yield {"launchers": [step]}
    elif misses_target:
        yield curable(*why, f"link {ours} to {target}")
        yield {"links": [_link(tool, name, target)]}
    if OUR_FOLDER not in (host.facts["sudo_path"] or OUR_FOLDER).split(":") and not resolves_to[sudos]:
        evidence = f"sudo does not search {OUR_FOLDER} for {name}."
        yield curable("tool_not_on_path", evidence, f"link {sudos} to {ours}")
        yield {"links": [{"path": sudos, "target": ours}]}
