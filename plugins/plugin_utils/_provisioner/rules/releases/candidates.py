"""The releases that a host could use: copies that it has, and packages that a source offers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .....module_utils._provisioner.packages.versions import build_number
from .....module_utils._provisioner.types.packages import Offered
from .....module_utils._provisioner.types.tools import Copy, Origin
from ...._common.release import Release
from ...model.tool import Tool
from ..host import Host

SERVER_REPOSITORY = re.compile(r"/devtools/repos/|/sbsa\b")
# By origin: the copies that serve only until something newer can be had.
FALLBACKS: dict[Origin, str] = {
    "distribution": "the distribution's own package",
    "nsight_compute": "the copy inside Nsight Compute",
}


@dataclass(frozen=True)
class Candidate:
    release: Release
    build: str | None  # "server" or "tegra", where it is known
    copy: Copy | None = None
    offer: Offered | None = None


def can_start(copy: Copy) -> bool:
    """One that only lacks a library will, once the loaders role has installed that."""
    return bool(copy["version"] and (not copy["error"] or copy["missing_libraries"]))


def of_copy(tool: Tool, copy: Copy | None) -> Candidate | None:
    """None unless the copy works, or would once its damaged files are repaired."""
    if not copy or copy["origin"] == "wrapper":
        return None
    has_helper = not tool.layout.helper or copy["helper"] or copy["stray_helper"]
    works = can_start(copy) and (has_helper or copy["origin"] not in FALLBACKS)
    if not works and not copy["damaged"]:
        return None
    is_distributions, release = copy["origin"] == "distribution", tool.release(copy["version"])
    return Candidate(release, _build([copy["build"]], is_distributions), copy=copy) if release else None


def installed(host: Host, tool: Tool) -> list[Candidate]:
    """The copies that are not just one user's own."""
    present = host.tool(tool)
    shared = [copy for copy in present.copies if copy["root_owned"] or copy["path"] == present.default]
    return [found for copy in shared if (found := of_copy(tool, copy))]


def offered(offers: Sequence[Offered], tool: Tool, with_gui: bool = False) -> list[Candidate]:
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
        order = (release, is_lean(offer, with_gui), build_number(offer["version"]))
        found.append((order, Candidate(release, _build(offer["builds"], from_server_source), offer=offer)))
    return [candidate for _order, candidate in sorted(found, key=lambda pair: pair[0], reverse=True)]


def is_lean(offer: Offered, with_gui: bool) -> bool:
    """Whether the package holds what is wanted and no more."""
    return ("-cli" in offer["name"]) != with_gui


def brings(offer: Offered, copy: Copy) -> bool:
    """Debian and Ubuntu split a tool among packages, and an archive's spec is its folder."""
    name = offer["name"]
    return copy["package"] in (name, f"{name}-target") or copy["path"].startswith(f"{offer['spec']}/")


def is_distributions(offer: Offered) -> bool:
    """Where they share a name with NVIDIA's, Debian and Ubuntu add CUDA's version: 2022.4.2.1~11.8.0-5."""
    if offer["name"] in ("nsight-systems", "nsight-compute"):
        return "~" in offer["version"]
    return not offer["name"].startswith(("nsight-", "cuda-"))


def fallback(host: Host, tool: Tool, candidate: Candidate) -> str | None:
    """What the candidate is, if it is only second choice."""
    if candidate.copy:
        origin = candidate.copy["origin"]
    else:
        origin = "distribution" if candidate.offer and is_distributions(candidate.offer) else "nvidia"
    is_asked_for = origin == "distribution" and host.settings.source == "distro"
    # Nothing fits a toolkit better than its own release.
    is_the_best = tool.is_discontinued or (tool.follows_cuda and candidate.release == host.cuda)
    return None if is_asked_for or is_the_best else FALLBACKS.get(origin)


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
