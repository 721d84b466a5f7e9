"""List the releases of a tool that a host could use: its own copies, and the packages that sources offer."""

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

    @property
    def path(self) -> str | None:
        return self.copy["path"] if self.copy else None


def can_start(copy: Copy) -> bool:
    """Whether the copy starts, or will once its missing libraries are installed."""
    return bool(copy["version"] and (not copy["error"] or copy["missing_libraries"]))


def of_copy(tool: Tool, copy: Copy | None) -> Candidate | None:
    """Make a candidate of a copy that works, or would once its damaged files are repaired."""
    if not copy or copy["origin"] == "wrapper":
        return None
    has_helper = not tool.layout.helper or copy["helper"] or copy["stray_helper"]
    works = can_start(copy) and (has_helper or copy["origin"] not in FALLBACKS)
    if not works and not copy["damaged"]:
        return None
    build = _build([copy["build"]], for_servers=copy["origin"] == "distribution")
    return Candidate(release, build, copy=copy) if (release := tool.release(copy["version"])) else None


def installed(host: Host, tool: Tool) -> list[Candidate]:
    """List the usable copies, without one user's own. With a shared folder, only those in it."""
    present = host.tool(tool)
    known = (present.default, *present.modules)
    shared = [copy for copy in present.copies if copy["root_owned"] or copy["path"] in known]
    if host.folder:
        trees = tuple(f"{tree}/" for tree in host.folder["trees"])
        shared = [copy for copy in present.copies if copy["path"].startswith(trees)]
    return [found for copy in shared if (found := of_copy(tool, copy))]


def offered(offers: Sequence[Offered], tool: Tool, *, with_gui: bool = False) -> list[Candidate]:
    """List the tool's packages, newest first. The small CLI package comes first unless the GUI is wanted."""
    named = [(offer, name["release"]) for offer in offers if (name := tool.match(offer["name"]))]
    # Beside versioned packages, a bare name is a metapackage that would follow every upgrade.
    has_versioned = {offer["location"] for offer, version in named if version}
    found = []
    for offer, version in named:
        release = tool.release(version or offer["version"])
        is_metapackage = (
            not version and offer["location"] in has_versioned and not is_from_distribution(offer)
        )
        if not release or is_metapackage:
            continue
        for_servers = is_from_distribution(offer) or bool(SERVER_REPOSITORY.search(offer["location"]))
        order = (release, is_lean(offer, with_gui=with_gui), build_number(offer["version"]))
        build = _build(offer["builds"], for_servers=for_servers)
        found.append((order, Candidate(release, build, offer=offer)))
    return [candidate for _order, candidate in sorted(found, key=lambda pair: pair[0], reverse=True)]


def is_lean(offer: Offered, *, with_gui: bool) -> bool:
    """Whether the package holds what is wanted and no more."""
    return ("-cli" in offer["name"]) != with_gui


def brings(offer: Offered, copy: Copy) -> bool:
    """Whether the offer holds the copy. Debian splits off a -target package; an archive is a folder."""
    name = offer["name"]
    return copy["package"] in (name, f"{name}-target") or copy["path"].startswith(f"{offer['spec']}/")


def is_from_distribution(offer: Offered) -> bool:
    """Whether Debian or Ubuntu built it. They add CUDA's version to NVIDIA's: 2022.4.2.1~11.8.0-5."""
    if offer["name"] in ("nsight-systems", "nsight-compute"):
        return "~" in offer["version"]
    return not offer["name"].startswith(("nsight-", "cuda-"))


def fallback(host: Host, tool: Tool, candidate: Candidate) -> str | None:
    """Describe a candidate that is only second choice, such as the distribution's package; else None."""
    if candidate.copy:
        origin = candidate.copy["origin"]
    else:
        origin = "distribution" if candidate.offer and is_from_distribution(candidate.offer) else "nvidia"
    is_asked_for = origin == "distribution" and host.settings.source == "distro"
    # Nothing fits a toolkit better than its own release.
    is_the_best = tool.is_discontinued or (tool.follows_cuda and candidate.release == host.cuda)
    return None if is_asked_for or is_the_best else FALLBACKS.get(origin)


def _build(target_folders: Sequence[str | None], *, for_servers: bool) -> str | None:
    names = " ".join(filter(None, target_folders))
    if "tegra" in names and "sbsa" not in names:
        return "tegra"
    return "server" if for_servers or ("sbsa" in names and "tegra" not in names) else None


def wrong_build(host: Host, candidate: Candidate) -> str | None:
    if host.needs_tegra_build and candidate.build == "server":
        return "it is the build for servers, and this Tegra needs its own"
    if not host.is_tegra and candidate.build == "tegra":
        return "it is the build for Tegra"
    return None
