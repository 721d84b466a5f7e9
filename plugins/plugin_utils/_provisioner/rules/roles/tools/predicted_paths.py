"""Predict where a package will put its tool, so that a plan can be made before the install and in check mode.
After the install, find the copy that the package really brought.
"""

from __future__ import annotations

import re

from ......module_utils._common.errors import required
from ......module_utils._provisioner.readers.shared_folder import VENDOR_FOLDER
from ......module_utils._provisioner.types.machine import Arch
from ......module_utils._provisioner.types.tools import Copy
from ....._common.findings import Finding, Stop
from ....model import stored_json
from ....model.catalog import NSYS
from ....model.choice import Choice
from ....model.tool import Tool
from ...host import Host
from ...releases import candidates, drawbacks

# Multiarch triplet, and NVIDIA's names for the target and host folders.
FOLDERS: dict[Arch, tuple[str, str, str]] = {
    "x86_64": ("x86_64-linux-gnu", "x64", "x64"),
    "aarch64": ("aarch64-linux-gnu", "sbsa-armv8", "armv8"),
    "ppc64le": ("powerpc64le-linux-gnu", "ppc64le", "ppc64le"),
}


def copy_of(host: Host, tool: Tool, choice: Choice) -> Copy:
    """Return the facts of the chosen copy: the real ones if it is installed, and otherwise a prediction."""
    if installed := host.tool(tool).copy(choice.path):
        return installed
    offer = required(choice.offer)
    triplet, target, host_folder = FOLDERS[host.arch]
    target = "tegra-armv8" if host.needs_tegra_build and host.arch == "aarch64" else target
    spec = offer["spec"]
    names = {
        "triplet": triplet,
        "target": next(iter(offer["builds"]), target),
        "host": host_folder,
        "release": choice.release,
        "product": spec.split("/")[-2] if spec.startswith("/") else re.sub(r"-20.*", "", offer["name"]),
    }
    usual = tool.usual_path.format(**names)
    if host.folder:
        usual = usual.replace(VENDOR_FOLDER, f"{host.folder['path']}/{host.arch}", 1)
    copy = stored_json.completed({"path": usual, "origin": "nvidia"}, Copy)
    copy["root_owned"], copy["beside"] = True, list(tool.commands[1:])
    if not candidates.is_from_distribution(offer):
        return copy
    path = (tool.debian_path or f"/usr/bin/{tool.commands[0]}").format(**names)
    stray = tool.layout.stray_helper and tool.layout.stray_helper.replace("*", host_folder)
    return {**copy, "origin": "distribution", "path": path, "stray_helper": stray}


def find_installed(host: Host, tool: Tool, choice: Choice) -> str:
    """Return the path of the copy that the chosen package brought. Raises Stop if none starts."""
    offer = required(choice.offer)
    present = [copy for copy in host.tool(tool).copies if copy["origin"] != "wrapper"]
    copies = [copy for copy in present if candidates.brings(offer, copy)] or [
        copy for copy in present if tool != NSYS and str(tool.release(copy["version"])) == choice.release
    ]
    # A package may also hold builds for other machines, which do not start here.
    working = [copy for copy in copies if candidates.can_start(copy)]
    if working:
        fitting = [copy for copy in working if ("tegra" in (copy["build"] or "")) == host.needs_tegra_build]
        return (fitting or working)[0]["path"]
    evidence = f"its {tool.label} is not there"
    if copies:
        evidence = f"{copies[0]['path']} does not start: {copies[0]['error']}"
    remedy = f"Remove or reinstall {offer['name']}, or choose another release with {tool.version_setting}."
    broken = Finding("tool_broken", f"{offer['name']} is installed, but {evidence}.", remedy)
    raise Stop(drawbacks.of_closed_folder(host, tool) or broken)
