"""Read the kernel settings that TuneD applies at boot. It starts after systemd-sysctl, and so wins."""

import configparser
import os
import re
from pathlib import Path
from typing import Dict, Iterator, List, Tuple

from ..._common.files import read_text

ENABLED = "etc/systemd/system/multi-user.target.wants/tuned.service"
ACTIVE = ("etc/tuned/active_profile", "etc/tuned/post_loaded_profile")
# The first that has a profile wins. Newer releases keep them one folder further down.
PROFILE_FOLDERS = ("etc/tuned/profiles", "etc/tuned", "usr/lib/tuned/profiles", "usr/lib/tuned")
Section = Tuple[str, Dict[str, str]]  # a profile's file, and the settings in one of its sections


def sysctl_sections(root: Path) -> List[Section]:
    """List the active profiles' sysctl sections in order. Without one, TuneD sets and reapplies nothing."""
    if not os.path.lexists(root / ENABLED):
        return []
    names = [name for file in ACTIVE for name in read_text(root / file).split()]
    return list(_sections(names, root, []))


def reapplies_etc(root: Path) -> bool:
    """Whether it reads /etc/sysctl.d and then /etc/sysctl.conf after its profiles, as it does by default."""
    off = r"(?im)^[ \t]*reapply_sysctl[ \t]*=[ \t]*(0|no|false|off)\b"
    return not re.search(off, read_text(root / "etc/tuned/tuned-main.conf"))


def _sections(names: List[str], root: Path, seen: List[str]) -> Iterator[Section]:
    for name in filter(None, names):
        # A profile may include the vendor's one of its own name.
        files = (f"{folder}/{name.lstrip('-')}/tuned.conf" for folder in PROFILE_FOLDERS)
        file = next((file for file in files if file not in seen and os.path.isfile(root / file)), None)
        if not file:
            continue
        seen.append(file)
        profile = _parse(read_text(root / file))
        yield from _sections(re.split(r"\s*[,;]\s*", profile.get("main", {}).get("include", "")), root, seen)
        for title, options in profile.items():
            if options.get("type", title) == "sysctl":
                yield f"/{file}", options


def _parse(text: str) -> Dict[str, Dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, delimiters=("=",), inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except configparser.Error:  # nor does TuneD load it
        return {}
    return {title: dict(parser[title]) for title in parser.sections()}
