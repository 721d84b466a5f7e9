"""The releases that a host could use: copies that it has, and packages that a source offers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._host.layouts import LAYOUTS
from ...module_utils._packages.versions import build_number
from .._release import Release
from .host import Facts, Host
from .tools.catalog import Tool

SERVER_REPOSITORY = re.compile(r"/devtools/repos/|/sbsa\b")


@dataclass(frozen=True)
class Candidate:
    release: Release
    build: str | None  # "server" or "tegra", where it is known
    copy: Facts | None = None
    offer: Facts | None = None


def can_start(copy: Facts) -> bool:
    """One that only lacks a library will, once the loaders role has installed that."""
    return bool(copy["version"] and (not copy["error"] or copy["missing_libraries"]))


def of_copy(tool: Tool, copy: Facts | None) -> Candidate | None:
    """None unless the copy starts and is whole."""
    if not copy or not can_start(copy) or copy["origin"] in ("nsight_compute", "wrapper"):
        return None
    is_distributions, release = copy["origin"] == "distribution", tool.release(copy["version"])
    if is_distributions and LAYOUTS[tool.name].helper and not (copy["helper"] or copy["stray_helper"]):
        return None
    return Candidate(release, _build([copy["build"]], is_distributions), copy=copy) if release else None


def installed(host: Host, tool: Tool) -> list[Candidate]:
    """The copies that are not just one user's own."""
    present = host.tool(tool)
    shared = [copy for copy in present.copies if copy["root_owned"] or copy["path"] == present.default]
    return [found for copy in shared if (found := of_copy(tool, copy))]


def offered(offers: Sequence[Facts], tool: Tool, with_gui: bool = False) -> list[Candidate]:
    """Newest first. Of one release the small CLI package is first, unless the GUI is wanted too."""
    named = [(offer, name["release"]) for offer in offers if (name := tool.match(offer["name"]))]
    # Beside versioned packages, a bare name is a metapackage that would follow every upgrade.
    has_versioned = {offer["location"] for offer, version in named if version}
    found = []
    for offer, version in named:
        release = tool.release(version or offer["version"])
        if not release or (
            not version and offer["location"] in has_versioned and not is_distributions(offer)
        ):
            continue
        from_server_source = is_distributions(offer) or bool(SERVER_REPOSITORY.search(offer["location"]))
        order = (release, ("-cli" in offer["name"]) != with_gui, build_number(offer["version"]))
        found.append((order, Candidate(release, _build(offer["builds"], from_server_source), offer=offer)))
    return [candidate for _order, candidate in sorted(found, key=lambda pair: pair[0], reverse=True)]


def is_distributions(offer: Mapping[str, Any]) -> bool:
    """Where they share a name with NVIDIA's, Debian and Ubuntu add CUDA's version: 2022.4.2.1~11.8.0-5."""
    if offer["name"] in ("nsight-systems", "nsight-compute"):
        return "~" in offer["version"]
    return not offer["name"].startswith(("nsight-", "cuda-"))


def _build(target_folders: Sequence[str | None], from_server_source: bool) -> str | None:
    names = " ".join(filter(None, target_folders))
    if "tegra" in names and "sbsa" not in names:
        return "tegra"
    return "server" if from_server_source or ("sbsa" in names and "tegra" not in names) else None


def wrong_build(host: Host, candidate: Candidate) -> str | None:
    if host.needs_tegra_build and candidate.build == "server":
        return "it is the build for servers, and this Tegra needs its own"
    if not host.is_tegra and candidate.build == "tegra":
        return "it is the build for Tegra"
    return None
