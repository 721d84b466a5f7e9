"""Remove the values of a user's own variables, which may be secrets, from the result of a profiler's test."""

import re
from typing import Any, Dict, cast

from ..types.measurements import Measured

MIN_LENGTH = 4  # a value such as 1 or on is in every text
# The fields in which a tool, a loader or an error can repeat a value.
TEXT_FIELDS = ("said", "error", "not_run", "diagnostics", "probe", "missing", "undefined")


def redact(measured: Measured, personal: Dict[str, str], public: Dict[str, str]) -> Measured:
    """Replace each value of ``personal`` with its variable's name, unless ``public`` has that value too."""
    known = {"/tmp", *(part for value in public.values() for part in (value, *value.split(":")))}
    names = {
        part: f"${name}"
        for name, value in sorted(personal.items(), key=lambda item: item[0] == "TMPDIR")  # which then wins
        for part in (value, *re.split(r"[:\s]" if name.startswith("LD_") else r"\s*[:\n]\s*", value))
        if len(part) >= MIN_LENGTH and part not in known
    }
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or r"(?!)")

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(hide, value))
        return pattern.sub(lambda found: names[found[0]], value) if isinstance(value, str) else value

    result = cast(
        Measured, {key: hide(item) if key in TEXT_FIELDS else item for key, item in measured.items()}
    )
    tried = result.get("experiment")
    if tried:
        for culprit in tried["culprits"]:
            if culprit["kind"] in ("variable", "home", "temporary_folder"):
                culprit["value"] = None
        folders = tried["temporary_folders"].items()
        tried["temporary_folders"] = {path if path in known else "$TMPDIR": state for path, state in folders}
        tried["stuck_files"] = hide(tried["stuck_files"])
    return result
