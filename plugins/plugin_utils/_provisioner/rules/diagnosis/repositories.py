"""Why a host's own repositories fail."""

from __future__ import annotations

import re

from .....module_utils._provisioner.types.facts import Conflict, ListedRepository
from ...._common.findings import Finding
from ...._common.release import numbers
from ..host import Host
from ..platforms import sources, systems

MAX_SECONDS_OFF = 3600


def findings(host: Host) -> list[Finding]:
    found = host.facts["repositories"]
    keys = [finding for entry in found["nvidia"] for finding in _key(host, entry)]
    return [*map(_conflict, found["conflicts"]), *dict.fromkeys(keys), *_clock(host)]


def _conflict(conflict: Conflict) -> Finding:
    files = " and ".join(conflict["files"])
    evidence = (
        f"{conflict['url']} is listed twice with different Signed-By, in {files}. That stops all of apt."
    )
    return Finding(
        "repository_conflict", evidence, "Remove one of the two entries; keep the one with Signed-By."
    )


def _key(host: Host, entry: ListedRepository) -> list[Finding]:
    url, settings = entry["url"], host.settings
    server = url.split("/")[2] if url.count("/") > 2 else ""
    # Another mirror may sign with a key of its own.
    if not server.endswith((".nvidia.com", ".nvidia.cn")) and f"{server}/" not in f"{settings.nvidia_url}/":
        return []
    cuda = re.search(r"/compute/cuda/repos/([^/]+)", url)
    if cuda and cuda[1] not in systems.CUDA_KEYS:
        return []
    usual = sources.JETSON_KEY if "/jetson/" in url else sources.DEVTOOLS_KEY
    expected = settings.nvidia_fingerprints or (systems.CUDA_KEYS[cuda[1]].fingerprint if cuda else usual,)
    if systems.APT_KEY.fingerprint in expected and _refuses_sha1(host):
        evidence = f"{entry['file']} lists {url}, whose key has a SHA-1 signature that this apt refuses."
        return [
            Finding(
                "repository_key_weak",
                evidence,
                "Point that entry at the folder debian13, which has its own key.",
            )
        ]
    if entry["keys"] is None or any(key.endswith(tuple(entry["keys"])) for key in expected):
        return []
    manager = "rpm" if entry["file"].endswith(".repo") else "apt"
    evidence = f"{entry['file']} lists {url}, and {manager} lacks its key {expected[0][-16:]}."
    how = "its cuda-keyring package does so" if manager == "apt" else "fetch its .repo file again"
    remedy = f"Install that key. For a CUDA repository, whose key changed in 2022, {how}."
    return [Finding("repository_key_missing", evidence, remedy)]


def _refuses_sha1(host: Host) -> bool:
    nearest = systems.nearest_base(host)
    return bool(nearest and nearest[0].family == "debian" and numbers(nearest[0].version) >= (13,))


def _clock(host: Host) -> list[Finding]:
    offset = host.facts["clock_offset"] or 0
    if abs(offset) <= MAX_SECONDS_OFF:
        return []
    hours = round(abs(offset) / 3600)
    amount = f"{hours // 24} days" if hours >= 48 else f"{hours} h"
    evidence = (
        f"The host's clock is {amount} {'ahead of' if offset > 0 else 'behind'} the controller's, "
        "which can make repositories and certificates look invalid."
    )
    return [Finding("clock_wrong", evidence, "Set the clock, or run `sudo timedatectl set-ntp true`.")]
