"""Slips that no parser of a value can see: a misspelt name, and a number that YAML read as octal."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from ...module_utils._catalog import LAYOUTS

PREFIX = "profiling_"


def misspelt_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    return list(filter(None, (_slip(name, settings) for name in variables if name not in settings)))


def unknown_names(variables: Iterable[str], settings: Collection[str]) -> list[str]:
    """Those that have our prefix and resemble no setting. They may be a site's own."""
    others = [name for name in variables if name.lower().startswith(PREFIX) and name not in settings]
    return [name for name in others if not _slip(name, settings)]


def _slip(name: str, settings: Collection[str]) -> str | None:
    if name == "_raw_params":  # where Ansible puts the words of -e that have no name
        return """-e got a value with spaces; quote it inside as well, as in -e "name='a b'\""""
    if name in (f"{PREFIX}{tool}_version" for tool in LAYOUTS):
        return f"{name} is not a setting; use profiling_tool_versions"
    if name.lower().startswith(PREFIX):
        bare, known = name.lower()[len(PREFIX) :], [setting[len(PREFIX) :] for setting in settings]
        longer = [setting for setting in known if set(bare.split("_")) <= set(setting.split("_"))]
        close = difflib.get_close_matches(bare, known, 1, 0.75) or difflib.get_close_matches(
            bare, longer, 1, 0
        )
        close = [PREFIX + setting for setting in close]
    else:
        # A slip in the prefix itself. The bar is high, as other roles' variables live here too.
        close = difflib.get_close_matches(name, settings, 1, 0.92) if name.startswith("p") else []
    return f"{name} is not a setting; did you mean {close[0]}?" if close else None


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
