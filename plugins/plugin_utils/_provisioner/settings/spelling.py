"""Slips that no parser of a value can see: a misspelt name, and a number that YAML read as octal."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from ....module_utils._common.catalog import LAYOUTS

PREFIX = "profiling_"


def misspelt_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    return list(filter(None, (_slip(name, settings) for name in variables if name not in settings)))


def unknown_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    """Those that have our prefix and are no near miss of a setting. They may be another role's."""
    others = [name for name in variables if name.lower().startswith(PREFIX) and name not in settings]
    return [name for name in others if not _slip(name, settings)]


def _slip(name: str, settings: Collection[str]) -> str | None:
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


def refuse_octal(name: str, value: object, texts: Iterable[tuple[str, str]]) -> None:
    """Refuse a number that YAML read as octal: 012345 is 5349. Only the typed text still shows that."""
    spellings = "|".join(_octal_spellings(value))
    for place, text in texts if spellings else ():
        # The rest of the setting's line, and the lines of a list or mapping below it.
        for written in re.findall(rf"\b{name}\b(.*(?:\n[ \t-].*)*)", text):
            for number in re.findall(rf"""(?<![\w."'])(?:{spellings})(?![\w."'])""", written):
                raise ValueError(
                    f"Ansible reads {number} in {place} as a number, which changes it; "
                    "put it in quotes, or drop the 0"
                )


def _octal_spellings(value: object) -> Iterator[str]:
    if isinstance(value, (Mapping, list, tuple)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _octal_spellings(item)
    elif isinstance(value, int) and value >= 8:
        yield f"0+{value:o}"
