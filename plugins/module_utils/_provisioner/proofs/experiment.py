"""Find which of a user's variables, limits or files makes a profiler fail for them. Runs as that user.

The tool is tried in a clean environment. If it works there, the user's differences from it are added back,
half at a time, until the fewest are left that make it fail: the culprits.
"""

import contextlib
import os
import re
import time
from typing import Callable, List, Optional, Sequence, TypeVar

from ..._common import limits, shells, temp_folders
from ..types.measurements import Culprit, Experiment
from .request import Request

T = TypeVar("T")
MIN_TRIAL_SECONDS = 20
# A value may be a secret, so it is shown only if it is a path or of a kind that is known to be none.
PUBLIC_VARIABLES = re.compile(r"CUDA_\w+|LD_\w+|LANG|LC_\w+|TMPDIR")


def run(request: Request, command: Optional[str], works: Callable[[Request], bool]) -> Experiment:
    """Repeat a failed request in other environments. All trials together get its time limit once more."""
    users, clean = request.in_session(), shells.clean(request.account)
    folder = users.environment.get("TMPDIR") or "/tmp"
    result: Experiment = {
        "works_clean": False,
        "culprits": [],
        "temporary_folders": {path: temp_folders.state_of(path) for path in (folder, "/tmp")},
        "stuck_files": temp_folders.stuck_files(folder),
        "tight_limits": limits.tight(),
    }
    own_copy = request.program or (command and users.find(command))
    usual_copy = request.program or (command and clean.find(command)) or own_copy
    deadline, seconds = time.monotonic() + request.timeout, request.timeout

    def fails(differences: Sequence[Culprit]) -> bool:
        if deadline - time.monotonic() < min(seconds, MIN_TRIAL_SECONDS) / 2:
            raise TimeoutError
        kinds = [difference["kind"] for difference in differences]
        trial = request._replace(
            session=_apply(clean, users, differences),
            program=own_copy if "copy" in kinds else usual_copy,
            shared_files="temporary_folder" in kinds,
            timeout=seconds,
        )
        return not works(trial)

    started = time.monotonic()
    if not own_copy and command:  # there is no tool to try
        return result
    with contextlib.suppress(TimeoutError):
        result["works_clean"] = not fails([])
        seconds = min(seconds, max(MIN_TRIAL_SECONDS, round(4 * (time.monotonic() - started))))
        if result["works_clean"]:
            is_other_copy = os.path.realpath(own_copy or "") != os.path.realpath(usual_copy or "")
            differences = _differences(request, clean, own_copy if is_other_copy else None)
            result["culprits"] = list(map(_without_secret, culprits(differences, fails)))
    return result


def culprits(differences: List[T], fails: Callable[[Sequence[T]], bool]) -> List[T]:
    """Bisect to the differences that fail together, if any do. Of two separate causes, this finds one."""
    found: List[T] = []
    rest = differences
    if not fails(rest):
        return []
    while rest:
        # The shortest start of the rest that still fails ends in a culprit.
        works_up_to, fails_from = 0, len(rest)
        while fails_from - works_up_to > 1:
            middle = (works_up_to + fails_from) // 2
            if fails([*rest[:middle], *found]):
                fails_from = middle
            else:
                works_up_to = middle
        found, rest = [rest[works_up_to], *found], rest[:works_up_to]
        if not rest or fails(found):
            break
    return found


def _differences(request: Request, clean: shells.Session, own_copy: Optional[str]) -> List[Culprit]:
    """List how the user's session differs. Shared folders come last, so few trials disturb other users."""
    users, found = request.in_session(), []
    for name, value in sorted(users.environment.items()):
        if value != clean.environment.get(name) and name not in ("HOME", "TMPDIR"):
            parts = value.split(":") if name.startswith("LD_") or name == "PATH" else [value]
            found += [Culprit(kind="variable", name=name, value=part) for part in parts]
    for name, (soft, _hard) in users.limits.items():
        if soft != clean.limits[name][0]:
            is_logins = (request.at_login or {}).get(name, [None])[0] == soft
            found.append(Culprit(kind="login_limit" if is_logins else "limit", name=name, value=str(soft)))
    if users.umask != clean.umask:
        found.append(Culprit(kind="umask", name="umask", value=f"{users.umask:03o}"))
    found.append(Culprit(kind="home", name="HOME", value=users.environment.get("HOME", "")))
    if own_copy:
        found.append(Culprit(kind="copy", name="PATH", value=own_copy))
    if request.shared_files:
        found.append(Culprit(kind="temporary_folder", name="TMPDIR", value=users.environment.get("TMPDIR")))
    return found


def _apply(clean: shells.Session, users: shells.Session, differences: Sequence[Culprit]) -> shells.Session:
    """Return the clean session, with these differences taken over from the user's."""
    environment = {**clean.environment, "HOME": "/nonexistent"}
    variables = [found for found in differences if found["kind"] == "variable"]
    for name in {found["name"] for found in variables}:
        parts = [str(found["value"]) for found in variables if found["name"] == name]
        environment[name] = ":".join([*parts, shells.SSHD_PATH] if name == "PATH" else parts)
    for found in differences:
        if found["kind"] in ("home", "temporary_folder") and found["value"] is not None:
            environment[found["name"]] = found["value"]
    limited = {d["name"]: users.limits[d["name"]] for d in differences if d["kind"].endswith("limit")}
    has_umask = any(found["kind"] == "umask" for found in differences)
    return shells.Session(environment, {**clean.limits, **limited}, (users if has_umask else clean).umask)


def _without_secret(culprit: Culprit) -> Culprit:
    is_plain = PUBLIC_VARIABLES.fullmatch(culprit["name"]) or os.path.lexists(culprit["value"] or "")
    return culprit if culprit["kind"] != "variable" or is_plain else {**culprit, "value": None}
