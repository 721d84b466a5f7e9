"""Keep the values that a person's start-up files export out of a proof's result."""

import re
from typing import Any, Dict, cast

from ..types.measurements import Measured

SHORTEST = 4  # a value such as 1 or on is in every text
# The fields in which a tool, a loader or an error can repeat a value.
TEXTS = ("said", "error", "not_run", "diagnostics", "probe", "missing", "undefined")


def withheld(measured: Measured, personal: Dict[str, str], public: Dict[str, str]) -> Measured:
    """Each value that is not also in ``public`` gives way to its variable's name."""
    known = {"/tmp", *(part for value in public.values() for part in (value, *value.split(":")))}
    names = {
        part: f"${name}"
        for name, value in sorted(personal.items(), key=lambda item: item[0] == "TMPDIR")  # which then wins
        for part in (value, *re.split(r"[:\s]" if name.startswith("LD_") else r"\s*[:\n]\s*", value))
        if len(part) >= SHORTEST and part not in known
    }
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or r"(?!)")

    def hidden(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hidden(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(hidden, value))
        return pattern.sub(lambda found: names[found[0]], value) if isinstance(value, str) else value

    result = cast(Measured, {key: hidden(item) if key in TEXTS else item for key, item in measured.items()})
    tried = result.get("experiment")
    if tried:
        for culprit in tried["culprits"]:
            if culprit["kind"] in ("variable", "home", "temporary_folder"):
                culprit["value"] = None
        folders = tried["temporary_folders"].items()
        tried["temporary_folders"] = {path if path in known else "$TMPDIR": state for path, state in folders}
        tried["stuck_files"] = hidden(tried["stuck_files"])
    return result
