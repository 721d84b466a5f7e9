"""Save and load facts/HOST.json of a report: a host's facts, settings and test measurements, with no secret.

Given such a file in profiling_replay, the doctor diagnoses the host again without reaching it.
"""

from __future__ import annotations

import json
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
from ..settings.values import map_leaves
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
        *("install_dir", "module_dir", "access"),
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
        """Lay the saved settings over our own. The file is untrusted, so it sets only those in SETTINGS."""
        try:
            theirs = schema.load({name: self.settings.get(name) for name in (*SETTINGS, PROOF_PREFIX)})
        except schema.BadSettings as error:
            raise _unusable(str(error)) from error
        names = [name[len(PREFIX) :] for name in (*SETTINGS, PROOF_PREFIX)]
        return replace(own, **{name: getattr(theirs, name) for name in names})


def settings_to_save(settings: schema.Settings, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as written, with what the doctor added. Of a scheduler's command, only that it is set."""
    saved = {name: variables.get(name) for name in SETTINGS}
    saved.update({f"{PREFIX}tools": list(settings.tools), f"{PREFIX}debug_attach": settings.debug_attach})
    saved[PROOF_PREFIX] = "set" if settings.proof_prefix else None
    return {name: value for name, value in saved.items() if value is not None}


def save(path: Path, saved: Saved) -> None:
    path.parent.mkdir(exist_ok=True)
    _document(file_names.own_path(path, SIGNATURE)).write(scrubbed(saved._asdict()))


def scrubbed(value: Any) -> Any:
    """A copy of JSON data without the passwords and tokens in its URLs."""
    return map_leaves(lambda leaf: without_secrets(leaf) if isinstance(leaf, str) else leaf, value)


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
        raise _unusable(str(error)) from error
    # Earlier releases took a number, such as 2025.3, where text was wanted, and saved it so.
    settings = json.loads(json.dumps(content["settings"]), parse_float=str, parse_int=str)
    return Saved(str(content["name"]), facts, settings, measurements)


def checked_against(saved: Saved, settings: schema.Settings) -> Facts:
    """The saved facts. Raises Stop unless they describe every tool that the settings ask for."""
    for name in decide.wanted_tools(settings, ALL_ROLES):
        if name in TOOLS and name not in saved.facts["tools"]:
            raise _unusable(f"its settings ask for {name}, and its facts do not describe that tool")
    return saved.facts


def _unusable(why: str) -> Stop:
    remedy = "Give a file from the folder facts/ of a report, as this release or an earlier one wrote it."
    return Stop(Finding("bad_setting", f"profiling_replay: {why}", remedy))
