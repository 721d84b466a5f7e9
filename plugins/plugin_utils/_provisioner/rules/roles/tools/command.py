"""From a tool's chosen release to a command that works: install, repair, try, switch."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePosixPath

from ......module_utils._common import launcher_script
from ......module_utils._common.errors import required
from ......module_utils._provisioner.name_lists import some_of
from ......module_utils._provisioner.types.tools import Copy
from ....._common.finding_kinds import FindingId
from ....._common.findings import Finding, curable
from ....model.catalog import NSYS
from ....model.choice import Choice
from ....model.plan import Link, Outcome, Steps
from ....model.tool import Tool
from ...host import Host
from . import forecast, shadows

OUR_FOLDER = "/usr/local/bin"
# RHEL's and SUSE's sudo leave /usr/local/bin out of secure_path.
SUDO_FOLDER = "/usr/bin"
# Said once, however many tools a package holds.
OF_THE_PACKAGE = ("source_note", "driver_libraries_added")


def decide(host: Host, tool: Tool, choice: Choice) -> Outcome:
    copy = forecast.copy_of(host, tool, choice)
    reach = _commands(host, tool, choice, copy) if tool.commands else _library(host, tool, choice, copy)
    is_switch = choice.replaces and choice.replaces != copy["path"] and reach.plan
    steps = Outcome.merged(
        Outcome(choice.findings, {}),
        _install(host, tool, choice, copy),
        _repair(tool, choice, copy),
        _importer(copy) if tool == NSYS else Outcome([], {}),
        Outcome([], {"trials": [tool.name] if is_switch else []}),
        reach,
        _toolkit_scripts(host, copy) if tool == NSYS else Outcome([], {}),
    )
    # Until the commands are in place, where a user's PATH leads says nothing new.
    shadowed = [] if reach.plan or not choice.path else shadows.find(host, tool, copy)
    findings = [
        finding if finding.id in OF_THE_PACKAGE else replace(finding, tool=tool.name)
        for finding in steps.findings + shadowed
    ]
    return Outcome(findings, steps.plan)


def _install(host: Host, tool: Tool, choice: Choice, copy: Copy) -> Outcome:
    if not choice.offer:
        return Outcome([], {})
    brought = required(choice.offer["simulation"])["driver_libraries"]
    findings = [_driver_libraries(brought)] if brought else []
    if choice.path:
        return Outcome(findings, {})
    change = f"install {_offer(choice)}, with any library that it lacks"
    missing = curable("tool_missing", f"{tool.label} {choice.release} is not installed.", change)
    old = host.tool(tool).copy(choice.replaces)
    hold = tool.alternative and old and old["path"] != copy["path"] and _may_lead_to(host, tool, old)
    plan: Steps = {
        "holds": [_link(tool, tool.commands[0], str(choice.replaces))] if hold else [],
        "installs": [{"specs": [choice.offer["spec"]], "source": choice.source}],
    }
    return Outcome([missing, *findings], plan)


def _offer(choice: Choice) -> str:
    offer = required(choice.offer)
    return f"{offer['name']} {offer['version']} from {choice.source}"


def _repair(tool: Tool, choice: Choice, copy: Copy) -> Outcome:
    if not copy["damaged"]:
        return Outcome([], {})
    evidence = f"Files of {tool.label} {choice.release} are missing or altered: {some_of(copy['damaged'])}."
    if not choice.offer:
        remedy = (
            f"Run set-up, which installs {copy['package'] or 'this release'} again if a source "
            "still offers it and the package is not held."
        )
        return Outcome([Finding("tool_damaged", evidence, remedy)], {})
    finding = curable("tool_damaged", evidence, f"reinstall {_offer(choice)}")
    return Outcome([finding], {"installs": [{"specs": [choice.offer["spec"]], "source": choice.source}]})


def _toolkit_scripts(host: Host, copy: Copy) -> Outcome:
    """A link where the script looks serves every PATH that leads to it, and edits no file of the site's.

    Most such PATHs come from ~/.bashrc, which set-up does not run, so every script gets its link.
    """
    present, findings, links = host.tool(NSYS), [], {}
    # Through the command, so that the link follows a later change of release.
    target = f"{SUDO_FOLDER if copy['origin'] == 'distribution' else OUR_FOLDER}/nsys"
    for script in present.copies if copy["root_owned"] else ():
        if script["awaits"] and script["root_owned"]:
            link = f"{script['awaits']}/{PurePosixPath(copy['path']).parent.name}/nsys"
            evidence = f"{script['path']} is a script that starts {link}, which does not exist."
            findings.append(curable("toolkit_script_empty", evidence, f"link {link} to {target}"))
            links[link] = Link(path=link, target=target)
    return Outcome(findings, {"links": list(links.values())})


def _driver_libraries(packages: list[str]) -> Finding:
    evidence = f"This host has no GPU driver, and the tools bring these parts of one: {', '.join(packages)}."
    remedy = "Before you install a driver from NVIDIA, remove them and use profiling_source=nvidia instead."
    return Finding("driver_libraries_added", evidence, remedy)


def _importer(copy: Copy) -> Outcome:
    if not copy["stray_helper"]:
        return Outcome([], {})
    folder = PurePosixPath(copy["stray_helper"]).parent
    link = PurePosixPath(copy["path"]).parent.parent / folder.name
    evidence = f"nsys looks for its importer in {link}, and the package put it in {folder}."
    finding = curable("nsys_importer_missing", evidence, f"link {link} to {folder}")
    return Outcome([finding], {"repairs": [{"path": str(link), "target": str(folder)}]})


def _library(host: Host, tool: Tool, choice: Choice, copy: Copy) -> Outcome:
    comes_on_the_path = not choice.path and copy["origin"] == "distribution"
    if comes_on_the_path or not copy["root_owned"] or copy["path"] in host.facts["libraries"].values():
        return Outcome([], {})
    folder = str(PurePosixPath(copy["path"]).parent)
    evidence = f"Programs cannot load {tool.label} {choice.release} without LD_LIBRARY_PATH."
    finding = curable(
        "tool_not_on_path", evidence, f"put {tool.label}'s libraries in {folder} on the loader's path"
    )
    return Outcome([finding], {"cupti_folders": [folder]})


def _may_lead_to(host: Host, tool: Tool, copy: Copy, command: str | None = None) -> bool:
    """sudo must not be led to a program that a user can change, and a site's own script stays put."""
    ours = f"{OUR_FOLDER}/{command or tool.commands[0]}"
    return copy["root_owned"] and host.tool(tool).commands[ours] != ours


def _link(tool: Tool, command: str, target: str) -> Link:
    link = Link(path=f"{OUR_FOLDER}/{command}", target=target)
    return {**link, "alternative": command} if tool.alternative else link


def _commands(host: Host, tool: Tool, choice: Choice, copy: Copy) -> Outcome:
    targets = {tool.commands[0]: copy["path"]}
    targets.update({name: str(PurePosixPath(copy["path"]).with_name(name)) for name in copy["beside"]})
    return Outcome.merged(
        *(
            _command(host, tool, choice, copy, name, target)
            for name, target in targets.items()
            if _may_lead_to(host, tool, copy, name)
        )
    )


def _command(host: Host, tool: Tool, choice: Choice, copy: Copy, name: str, target: str) -> Outcome:
    ours, sudos = f"{OUR_FOLDER}/{name}", f"{SUDO_FOLDER}/{name}"
    leads = dict(host.tool(tool).commands)
    if choice.offer and not choice.path:
        # The distribution's package brings the command. NVIDIA's registers an alternative, which takes
        # effect unless it is held on the old release.
        leads[sudos] = target if copy["origin"] == "distribution" else leads[sudos]
        if tool.alternative and choice.replaces:
            leads[ours] = choice.replaces
        elif tool.alternative and copy["origin"] == "nvidia" and not choice.offer["spec"].startswith("/"):
            leads[ours] = target

    stray = copy["stray_helper"] if tool != NSYS else None
    arguments = ["--injection-path", str(PurePosixPath(stray).parent)] if stray else []
    launcher, elsewhere = host.tool(tool).launchers.get(ours), (leads[ours] or leads[sudos]) != target
    plan: Steps = {"links": [], "launchers": []}
    own_tmpdir = tool.name == "cuda_gdb" and host.facts["shared_files"]["noexec"]
    if arguments or own_tmpdir or launcher or (tool.needs_launcher and (elsewhere or leads[ours])):
        if launcher != launcher_script.render(target, arguments=arguments, own_tmpdir=own_tmpdir):
            plan["launchers"].append(
                {"path": ours, "program": target, "arguments": arguments, "own_tmpdir": own_tmpdir}
            )
    elif elsewhere:
        plan["links"].append(_link(tool, name, target))
    if OUR_FOLDER not in (host.facts["sudo_path"] or OUR_FOLDER).split(":") and not leads[sudos]:
        plan["links"].append({"path": sudos, "target": ours})

    changes = {step["path"]: f"write {step['path']}, which starts {target}" for step in plan["launchers"]}
    changes.update({link["path"]: f"link {link['path']} to {link['target']}" for link in plan["links"]})
    why: tuple[FindingId, str]
    if stray:
        why = ("injection_library_missing", f"{name} does not look for its injection library at {stray}.")
    elif own_tmpdir and not elsewhere:
        why = ("tmp_noexec", f"/tmp is mounted noexec, and {name} runs a program from there.")
    else:
        why = ("tool_not_on_path", f"{ours} does not lead to {name} {choice.release}.")
    reasons: dict[str, tuple[FindingId, str]] = {ours: why}
    reasons[sudos] = ("tool_not_on_path", f"sudo does not search {OUR_FOLDER} for {name}.")
    return Outcome(
        [curable(reasons[path][0], reasons[path][1], change) for path, change in changes.items()], plan
    )
