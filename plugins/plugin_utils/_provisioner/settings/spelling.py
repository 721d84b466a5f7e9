"""Find variables whose names are misspelt settings, as Ansible would ignore them without a word."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from ....module_utils._common.catalog import LAYOUTS

PREFIX = "profiling_"


def misspelt_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    """An error message for each variable that was surely meant as a setting."""
    return list(filter(None, (_correction(name, settings) for name in variables if name not in settings)))


def unknown_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    """The variables that have our prefix and resemble no setting. They may be another role's."""
    others = [name for name in variables if name.lower().startswith(PREFIX) and name not in settings]
    return [name for name in others if not _correction(name, settings)]


def _correction(name: str, settings: Collection[str]) -> str | None:
    if name == "_raw_params":  # where Ansible puts the words of -e that have no name
        return """-e got a value with spaces; quote it inside as well, as in -e "name='a b'\""""
    if name in (f"{PREFIX}{tool}_version" for tool in LAYOUTS):
        return f"{name} is not a setting; use profiling_tool_versions"
    meant = next((setting for setting in settings if _is_near_miss(name.lower(), setting)), None)
    return f"{name} is not a setting; did you mean {meant}?" if meant else None


def _is_near_miss(name: str, setting: str) -> bool:
    """Whether at most one letter is missing, added, wrong or swapped with the next.

    The bar is high, as other roles' variables share the prefix, and a near miss stops the host.
    """
    if abs(len(name) - len(setting)) > 1:
        return False
    start = os.path.commonprefix([name, setting])  # noqa: RUF071  # these are no paths
    typed, meant = name[len(start) :], setting[len(start) :]
    if typed and typed[1:] == meant[1:]:
        return not start.endswith("_")  # another first letter makes another word, as in cpu and gpu
    return meant in (typed, typed[1:], typed[1::-1] + typed[2:]) or typed == meant[1:]
