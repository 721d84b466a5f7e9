"""The releases that a host could use: copies that it has, and packages that a source offers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._release import Release
from .host import Facts, Host

PREFIX = "nsight-systems"
PACKAGE_NAME = re.compile(rf"({PREFIX}(?:-cli)?)(?:-(20\d\d(?:\.\d+)+))?")
SERVER_REPOSITORY = re.compile(r"/devtools/repos/|/sbsa\b")


@dataclass(frozen=True)
class Candidate:
    release: Release
    build: str | None  # "server" or "tegra", where it is known
    copy: Facts | None = None
    offer: Facts | None = None


def installed(host: Host) -> list[Candidate]:
    """The copies that start, can write a report, and are not just one user's own."""
    return [
        Candidate(
            Release.of(copy["version"]), _build([copy["build"]], copy["origin"] == "distribution"), copy=copy
        )
        for copy in host.nsys["copies"]
        if copy["version"]
        and copy["origin"] != "nsight_compute"
        and (copy["origin"] != "distribution" or copy["importer"] or copy["stray_importer"])
        and (copy["root_owned"] or copy["path"] == host.default_nsys)
    ]


def offered(offers: Sequence[Facts]) -> list[Candidate]:
    """Newest first, and of one release the small CLI package before the one with the GUI."""
    named = [(offer, name) for offer in offers if (name := PACKAGE_NAME.fullmatch(offer["name"]))]
    # Beside versioned packages, a bare name is a metapackage that would follow every upgrade.
    has_versioned = {offer["location"] for offer, name in named if name.group(2)}
    found = []
    for offer, name in named:
        if not name.group(2) and offer["location"] in has_versioned and not is_distributions(offer):
            continue
        try:
            release = Release.of(name.group(2) or offer["version"])
        except ValueError:
            continue
        from_server_source = is_distributions(offer) or bool(SERVER_REPOSITORY.search(offer["location"]))
        build_number = [int(number) for number in re.findall(r"\d+", offer["version"])]
        order = (release, name.group(1).endswith("-cli"), build_number)
        found.append((order, Candidate(release, _build(offer["builds"], from_server_source), offer=offer)))
    return [candidate for _order, candidate in sorted(found, key=lambda pair: pair[0], reverse=True)]


def is_distributions(offer: Mapping[str, Any]) -> bool:
    """Debian and Ubuntu add the CUDA toolkit's version, as in 2022.4.2.1~11.8.0-5."""
    return bool(offer["name"] == PREFIX and "~" in offer["version"])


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
