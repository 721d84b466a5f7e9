"""Describe the host's package sources: NVIDIA's with their keys, and entries that apt would refuse."""

import configparser
import contextlib
import os
import re
from pathlib import Path
from typing import Any, Dict, Iterator, List, Optional

from ..._common.errors import without_credentials
from ..._common.files import ROOT, cache_key, read_text
from ..packages import apt_sources, keys, own_sources, rpm_keys, rpm_repos
from ..readers import system
from ..types.facts import ListedRepository, Repositories

NVIDIAS_PATHS = re.compile(r"/compute/cuda/repos/|/devtools/repos/|/jetson/")
SETTINGS = ("etc/apt/*", "etc/apt/*/*", "etc/yum.repos.d/*", "etc/dnf/dnf.conf", "etc/zypp/repos.d/*")
NAMED_BY_ID = re.compile(r"/([0-9A-Fa-f]{8})\.pub$")  # as NVIDIA names its key files


def describe(root: Path = ROOT) -> Repositories:
    entries, ours_enabled = [], []
    with contextlib.suppress(PermissionError):
        entries = apt_sources.entries(apt_sources.read_lists(root / "etc/apt"))
    with contextlib.suppress(PermissionError):
        ours_enabled = [f"/{path.relative_to(root)}" for path in own_sources.enabled_files(root)]
    by_repository: Dict[Any, List[apt_sources.Entry]] = {}
    for entry in entries:
        by_repository.setdefault((apt_sources.bare(entry.uri), entry.suite.strip("./")), []).append(entry)
    nvidias: List[ListedRepository] = [
        {"url": _redacted_url(entry.uri), "file": f"/etc/apt/{entry.file}", "keys": _apt_keys(entry, root)}
        for entry in entries
        if NVIDIAS_PATHS.search(entry.uri)
    ]
    return {
        "conflicts": [
            {"url": _redacted_url(same[0].uri), "files": sorted({f"/etc/apt/{entry.file}" for entry in same})}
            for same in by_repository.values()
            if _keys_conflict([entry.options.get("signed-by") for entry in same])
        ],
        "nvidia": [*nvidias, *_nvidias_rpm_repositories(root)],
        "ours_enabled": ours_enabled,
        "stamp": cache_key(
            str(path) for pattern in SETTINGS for path in root.glob(pattern) if os.path.isfile(path)
        ),
    }


def _nvidias_rpm_repositories(root: Path) -> Iterator[ListedRepository]:
    version = system.distribution(root)["version"]
    for folder, release, defaults in (
        (rpm_repos.DNF_FOLDER, version.partition(".")[0], {"gpgcheck": "0", **rpm_repos.dnf_defaults(root)}),
        (rpm_repos.ZYPPER_FOLDER, version, {"gpgcheck": "1"}),
    ):
        for path in sorted(root.glob(f"{folder.relative_to('/')}/*.repo")):
            try:
                listed = rpm_repos.enabled(read_text(path))
            except configparser.Error:
                continue
            for repository in listed.values():
                url = rpm_repos.location(repository, {"releasever": release})
                if NVIDIAS_PATHS.search(url):
                    trusted = _rpm_keys({**defaults, **repository})
                    yield {"url": _redacted_url(url), "file": str(folder / path.name), "keys": trusted}


def _rpm_keys(repository: rpm_repos.Repository) -> Optional[List[str]]:
    """List the keys that rpm has or would be offered, a remote one by its id. None if we cannot tell."""
    files = rpm_repos.key_files(repository)
    remote = [address for address in rpm_repos.key_addresses(repository) if address not in files]
    ids = [key_id.upper() for address in remote for key_id in NAMED_BY_ID.findall(address)]
    if repository["gpgcheck"].lower() in rpm_repos.FALSE or len(ids) < len(remote):
        return None
    try:
        return sorted({*rpm_keys.trusted_by_host(), *rpm_keys.in_files(files), *ids})
    except (ValueError, IndexError):
        return None


def _keys_conflict(signed_by: List[Optional[str]]) -> bool:
    """Whether apt refuses these entries: the first signed-by sets the option, and later ones must match."""
    first = next((at for at, value in enumerate(signed_by) if value), len(signed_by))
    return len(set(signed_by[first:])) > 1


def _redacted_url(uri: str) -> str:
    """Keep only the server and NVIDIA's own path. Mirrors take tokens in a login, a query or a folder."""
    url = without_credentials(uri).partition("?")[0].rstrip("/")
    server, own = re.match(r"[\w+]+:/*[^/]*", url), NVIDIAS_PATHS.search(url)
    rest = url[own.start() :] if own else ""
    elided = server and url != server.group() + rest
    return f"{server.group() if server else ''}{'/...' if elided else ''}{rest}"


def _apt_keys(entry: apt_sources.Entry, root: Path) -> Optional[List[str]]:
    """List the fingerprints that apt accepts for the entry. None if we cannot tell."""
    signed_by = entry.options.get("signed-by", "").split()
    if entry.options.get("trusted") == "yes" or not all(word.startswith("/") for word in signed_by):
        return None
    usual = [root / "etc/apt/trusted.gpg", *(root / "etc/apt/trusted.gpg.d").glob("*")]
    keyrings = [root / path[1:] for path in signed_by] or usual
    try:
        contents = [path.read_bytes() for path in keyrings if path.is_file()]
        return sorted({key for content in contents if content for key in keys.split_keys(content)})
    except (OSError, ValueError, IndexError):
        return None
