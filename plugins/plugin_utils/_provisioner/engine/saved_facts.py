"""A host's saved facts: all that its findings were made from, and no secret."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Dict, NamedTuple

from ....module_utils._common.errors import Failure, without_secrets
from ....module_utils._provisioner.state.store import Document
from ....module_utils._provisioner.types.facts import Facts
from ....module_utils._provisioner.types.measurements import Measured
from ..._common.findings import Finding, Stop
from ..model import stored_json
from ..model.catalog import TOOLS
from ..model.plan import ALL_ROLES
from ..rules import decide
from ..settings import schema
from ..settings.spelling import PREFIX
from . import file_names

FORMAT = 1
SIGNATURE = rb'\A\{\s*"format": \d+,\s*"host": \{'
MAX_BYTES = 20_000_000
# The settings that findings depend on. None of these is an address, a command or a path on the controller.
SETTINGS = tuple(
    PREFIX + name
    for name in (
        *("users", "tools", "nsys_version", "tool_versions", "nsys_gui_version", "release_rules"),
        *("perf_event_paranoid", "debug_attach", "gpu_counters", "reboot", "launchers", "loaders", "gpu"),
        *("chroot", "prove", "library_packages", "nvidia_fingerprints", "vscode_folder", "open_gui_port"),
    )
)
PROOF_PREFIX = f"{PREFIX}proof_prefix"


def _document(path: Path) -> Document:
    return Document(path, "host", FORMAT, dict)


class Saved(NamedTuple):
    name: str
    facts: Facts
    settings: dict[str, Any]
    measurements: dict[str, Measured]

    def over(self, own: schema.Settings) -> schema.Settings:
        """The file is anybody's, so it is no template and sets nothing but what findings depend on."""
        try:
            theirs = schema.load({name: self.settings.get(name) for name in (*SETTINGS, PROOF_PREFIX)})
        except schema.BadSettings as error:
            raise unusable(str(error)) from error
        names = [name[len(PREFIX) :] for name in (*SETTINGS, PROOF_PREFIX)]
        return replace(own, **{name: getattr(theirs, name) for name in names})


def settings_to_save(settings: schema.Settings, written: Mapping[str, Any]) -> dict[str, Any]:
    """As written, with what the doctor implied. Of a scheduler's prefix, only that there is one."""
    saved = {name: written.get(name) for name in SETTINGS}
    saved.update({f"{PREFIX}tools": list(settings.tools), f"{PREFIX}debug_attach": settings.debug_attach})
    saved[PROOF_PREFIX] = "set" if settings.proof_prefix else None
    return {name: value for name, value in saved.items() if value is not None}


def save(path: Path, saved: Saved) -> None:
    path.parent.mkdir(exist_ok=True)
    _document(file_names.place(path, SIGNATURE)).write(scrubbed(saved._asdict()))


def scrubbed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: scrubbed(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(scrubbed, value))
    return without_secrets(value) if isinstance(value, str) else value


def load(path: Path) -> Saved:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Failure(f"{path} is larger than {MAX_BYTES // 10**6} MB")
        content = _document(path).read()
        if set(content) != set(Saved._fields) or not isinstance(content["settings"], dict):
            raise Failure(f"{path} lacks a part")
        facts = stored_json.completed(content["facts"], Facts, "facts")
        measurements = stored_json.completed(content["measurements"], Dict[str, Measured], "measurements")
    except (Failure, OSError, ValueError) as error:
        raise unusable(str(error)) from error
    return Saved(str(content["name"]), facts, _numbers_as_text(content["settings"]), measurements)


def _numbers_as_text(value: Any) -> Any:
    """Turn 2025.3 into "2025.3". Earlier releases took such a number for that release, and saved it."""
    if isinstance(value, dict):
        return {key: _numbers_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_numbers_as_text, value))
    return str(value) if isinstance(value, float) else value


def checked_against(saved: Saved, settings: schema.Settings) -> Facts:
    for name in decide.wanted_tools(settings, ALL_ROLES):
        if name in TOOLS and name not in saved.facts["tools"]:
            raise unusable(f"its settings ask for {name}, and its facts do not describe that tool")
    return saved.facts


def unusable(why: str) -> Stop:
    remedy = "Give a file from the folder facts/ of a report, as this release or an earlier one wrote it."
    return Stop(Finding("bad_setting", f"profiling_replay: {why}", remedy))
