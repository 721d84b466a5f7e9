"""From the chosen release to a working ``nsys`` command: install, repair, try, switch."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any

from .._release import Release
from . import candidates
from .choice import Choice
from .findings import Finding, Stop, curable
from .host import Facts, Host
from .outcome import Outcome

COMMAND = "/usr/local/bin/nsys"
# RHEL's and SUSE's sudo leave /usr/local/bin out of secure_path.
SUDO_COMMAND = "/usr/bin/nsys"
ROUTES = {"login": "in a login shell", "ssh": "over ssh without a login shell", "sudo": "under sudo"}
# Where packages put nsys, for the forecast: multiarch triplet, target folder, host folder.
LAYOUTS = {
    "x86_64": ("x86_64-linux-gnu", "x64", "x64"),
    "aarch64": ("aarch64-linux-gnu", "sbsa-armv8", "armv8"),
    "ppc64le": ("powerpc64le-linux-gnu", "ppc64le", "ppc64le"),
}


def find_installed(host: Host, choice: Choice) -> str:
    """The copy that installing the choice has put on the host."""
    assert choice.offer
    name, spec = choice.offer["name"], choice.offer["spec"]
    owners = (name, f"{name}-target")  # Debian and Ubuntu split the package
    copies = [
        copy
        for copy in host.nsys["copies"]
        if copy["package"] in owners or copy["path"].startswith(spec + "/")
    ]
    # A package may also hold builds for other machines, which do not start here.
    working = [copy for copy in copies if copy["version"]]
    if working:
        fitting = [copy for copy in working if ("tegra" in (copy["build"] or "")) == host.needs_tegra_build]
        return str((fitting or working)[0]["path"])
    evidence = f"{copies[0]['path']} {copies[0]['error']}" if copies else "its nsys is not there"
    remedy = f"Remove or reinstall {name}, or choose another release with profiling_nsys_version."
    raise Stop(Finding("nsys_broken", f"{name} is installed, but {evidence}.", remedy))


def decide(host: Host, choice: Choice) -> Outcome:
    copy = host.nsys_copy(choice.path) or _forecast(host, choice)
    findings = [Finding(**finding) for finding in choice.findings]
    plan: dict[str, Any] = {}

    if choice.offer and not choice.path:
        change = f"install {choice.offer['name']} {choice.offer['version']} from {choice.source}"
        findings.append(curable("nsys_missing", f"nsys {choice.release} is not installed.", change))
        plan["install"] = {"specs": [choice.offer["spec"]], "source": choice.source}
        if (
            choice.replaces
            and choice.replaces != copy["path"]
            and _can_link(host, host.nsys_copy(choice.replaces))
        ):
            plan["hold"] = _command_link(choice.replaces)
    if choice.offer and choice.offer["simulation"]["driver_libraries"]:
        findings.append(_driver_libraries(choice.offer["simulation"]["driver_libraries"]))

    if copy["stray_importer"]:
        folder = PurePosixPath(copy["stray_importer"]).parent
        link = PurePosixPath(copy["path"]).parent.parent / folder.name
        evidence = f"nsys looks for its importer in {link}, and the package put it in {folder}."
        findings.append(curable("nsys_importer_missing", evidence, f"link {link} to {folder}"))
        plan["importer"] = {"path": str(link), "target": str(folder)}

    plan["commands"] = _commands(host, choice, copy) if _can_link(host, copy) else []
    for link in plan["commands"]:
        evidence = f"{link['path']} does not lead to nsys {choice.release}."
        findings.append(curable("nsys_not_on_path", evidence, f"link {link['path']} to {link['target']}"))
    plan["trial"] = bool(choice.replaces and choice.replaces != copy["path"] and plan["commands"])
    plan = {step: details for step, details in plan.items() if details}
    return Outcome(findings if plan else findings + _shadows(host, copy), plan)


def _forecast(host: Host, choice: Choice) -> Facts:
    """The copy that the offer will bring. Once it is installed, the plan is made again from the real one."""
    assert choice.offer
    triplet, target, host_folder = LAYOUTS[host.arch]
    target = "tegra-armv8" if host.needs_tegra_build and host.arch == "aarch64" else target
    target = next(iter(choice.offer["builds"]), target)
    copy = {"origin": "nvidia", "stray_importer": None, "root_owned": True}
    if candidates.is_distributions(choice.offer):
        importer = f"/usr/lib/nsight-systems/host-linux-{host_folder}/QdstrmImporter"
        copy.update(origin="distribution", stray_importer=importer)
        prefix = f"/usr/lib/{triplet}/nsight-systems"
    else:
        product = choice.offer["name"].removesuffix(f"-{choice.release}")
        prefix = f"/opt/nvidia/{product}/{Release.of(choice.release)}"
    return {**copy, "path": f"{prefix}/target-linux-{target}/nsys"}


def _can_link(host: Host, copy: Facts | None) -> bool:
    """sudo must not be led to a program that a user can change, and a site's own script stays put."""
    own_script = host.nsys["commands"][COMMAND] == COMMAND
    return bool(copy and copy["root_owned"]) and not own_script


def _command_link(target: str) -> dict[str, str]:
    return {"path": COMMAND, "target": target, "alternative": "nsys"}


def _commands(host: Host, choice: Choice, copy: Facts) -> list[dict[str, str]]:
    commands = dict(host.nsys["commands"])
    if choice.offer and not choice.path:
        # The distribution's package brings /usr/bin/nsys. NVIDIA's registers the alternative, which
        # takes effect unless it is held on the old release.
        commands[SUDO_COMMAND] = copy["path"] if copy["origin"] == "distribution" else commands[SUDO_COMMAND]
        registers = copy["origin"] == "nvidia" and not choice.offer["spec"].startswith("/")
        if choice.replaces or registers:
            commands[COMMAND] = choice.replaces or copy["path"]
    links = []
    if (commands[COMMAND] or commands[SUDO_COMMAND]) != copy["path"]:
        links.append(_command_link(copy["path"]))
    sudo_folders = (host.nsys["sudo_path"] or "/usr/local/bin").split(":")
    if "/usr/local/bin" not in sudo_folders and not commands[SUDO_COMMAND]:
        links.append({"path": SUDO_COMMAND, "target": COMMAND})
    return links


def _driver_libraries(packages: list[str]) -> Finding:
    evidence = f"This host has no GPU driver, and nsys brings these parts of one: {', '.join(packages)}."
    remedy = "Before you install a driver from NVIDIA, remove them and use profiling_source=nvidia instead."
    return Finding("driver_libraries_added", evidence, remedy)


def _shadows(host: Host, copy: Facts) -> list[Finding]:
    """Users who get the same wrong answer share one finding."""
    users_by_problem: dict[str, list[str]] = {}
    for user, lookup in host.nsys["by_user"].items():
        for problem in _problems(host, lookup, copy["path"]):
            users_by_problem.setdefault(problem, []).append(user)
    remedy = f"If that is not meant, put {COMMAND}'s folder first on that PATH, or call {copy['path']}."
    return [
        Finding("nsys_shadowed", f"For {', '.join(users)}: {problem}.", remedy)
        for problem, users in users_by_problem.items()
    ]


def _problems(host: Host, lookup: Facts, wanted: str) -> list[str]:
    if "error" in lookup:
        return [f"PATH is unknown ({lookup['error']})"]
    routes_by_result: dict[str, list[str]] = {}
    for route, where in ROUTES.items():
        found = lookup[route]
        if not found:
            routes_by_result.setdefault("nsys is not found", []).append(where)
        elif found["real_path"] != wanted:
            other = host.nsys_copy(found["real_path"]) or {}
            state = other.get("version") or f"which fails: {other.get('error')}"
            routes_by_result.setdefault(f"nsys is {found['path']} ({state})", []).append(where)
    return [f"{result} {' and '.join(routes)}" for result, routes in routes_by_result.items()]
