"""Report why a host's own package repositories fail: conflicting entries, NVIDIA's keys, or a wrong clock."""

from __future__ import annotations

import re
from collections.abc import Iterator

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
    url, files = conflict["url"], " and ".join(conflict["files"])
    evidence = f"{url} is listed twice with different Signed-By, in {files}. That stops all of apt."
    remedy = "Remove one of the two entries; keep the one with Signed-By."
    return Finding("repository_conflict", evidence, remedy)


def _key(host: Host, entry: ListedRepository) -> Iterator[Finding]:
    url, settings = entry["url"], host.settings
    server = url.split("/")[2] if url.count("/") > 2 else ""
    # Another mirror may sign with a key of its own.
    is_nvidias = server.endswith((".nvidia.com", ".nvidia.cn")) or f"{server}/" in f"{settings.nvidia_url}/"
    cuda = re.search(r"/compute/cuda/repos/([^/]+)", url)
    if not is_nvidias or (cuda and cuda[1] not in systems.CUDA_KEYS):
        return
    usual = sources.JETSON_KEY if "/jetson/" in url else sources.DEVTOOLS_KEY
    expected = settings.nvidia_fingerprints or (systems.CUDA_KEYS[cuda[1]].fingerprint if cuda else usual,)
    nearest = systems.nearest_base(host)
    refuses_sha1 = nearest and nearest[0].family == "debian" and numbers(nearest[0].version) >= (13,)
    if refuses_sha1 and systems.APT_KEY.fingerprint in expected:
        evidence = f"{entry['file']} lists {url}, whose key has a SHA-1 signature that this apt refuses."
        remedy = "Point that entry at the folder debian13, which has its own key."
        yield Finding("repository_key_weak", evidence, remedy)
    elif entry["keys"] is not None and not any(key.endswith(tuple(entry["keys"])) for key in expected):
        manager = "rpm" if entry["file"].endswith(".repo") else "apt"
        evidence = f"{entry['file']} lists {url}, and {manager} lacks its key {expected[0][-16:]}."
        how = "its cuda-keyring package does so" if manager == "apt" else "fetch its .repo file again"
        remedy = f"Install that key. For a CUDA repository, whose key changed in 2022, {how}."
        yield Finding("repository_key_missing", evidence, remedy)


def _clock(host: Host) -> Iterator[Finding]:
    offset = host.facts["clock_offset"] or 0
    if abs(offset) > MAX_SECONDS_OFF:
        hours = round(abs(offset) / 3600)
        amount = f"{hours // 24} days" if hours >= 48 else f"{hours} h"
        evidence = (
            f"The host's clock is {amount} {'ahead of' if offset > 0 else 'behind'} the controller's, "
            "which can make repositories and certificates look invalid."
        )
        yield Finding("clock_wrong", evidence, "Set the clock, or run `sudo timedatectl set-ntp true`.")
