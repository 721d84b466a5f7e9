"""A look at each user's environment. Set-up stores it, and looks again when what it rests on has changed."""

import contextlib
import functools
import hashlib
import os
import pwd
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple, cast

from ..._common import as_user, launcher_script, limits, scheduler, shells
from ..._common.errors import Failure
from ..._common.shells import ShellKind
from ..._common.typing_compat import TypedDict
from ..readers import accounts, cupti, environment_fingerprint, startup_files
from ..state.store import STATE_FOLDER, Document
from ..types.tools import Lookup, OnPath
from ..types.users import ShellFacts

# It names the folders on each user's PATH, so it is root's alone.
STORED = Document(STATE_FOLDER / "shells.json", "users", format_number=1, content_type=dict, mode=0o600)
OF_THE_SITE: Sequence[ShellKind] = ("site", "site_ssh")
UNDER_SSH: Sequence[ShellKind] = ("site_ssh", "ssh")
USERS_AT_ONCE = min(32, 4 * (os.cpu_count() or 1))
USER_SECONDS = 5 * shells.MAX_SECONDS


class Look(TypedDict):
    shells: ShellFacts
    commands: Dict[str, Lookup]
    library_path: List[str]
    noise: int
    # What it rests on: the content of some files, and the state of some paths.
    files: List[str]
    paths: List[str]
    stamp: str


class Question(NamedTuple):
    commands: Sequence[str]
    secure_path: Optional[str]
    setup: Optional[str]
    kinds: Sequence[ShellKind] = OF_THE_SITE  # or with shells.PERSONAL, or the present one alone


def at_users(users: Sequence[pwd.struct_passwd], question: Question, remember: bool) -> Dict[str, Look]:
    remember = remember and os.geteuid() == 0 and question.kinds == OF_THE_SITE
    stored = _stored() if remember else {}
    asked = question._replace(commands=sorted(question.commands))
    host = _stamp([asked, scheduler.boot_id()], startup_files.of_the_host(), [])
    known = [user for user in users if user.pw_name in stored]
    stamps = as_user.for_each(
        known, lambda user: {"stamp": _users_stamp(user, host, stored[user.pw_name])}, shells.SHELL_SECONDS
    )
    looks = {name: stored[name] for name, now in stamps.items() if now.get("stamp") == stored[name]["stamp"]}

    others = [user for user in users if user.pw_name not in looks]
    at_login = limits.at_login(others)
    look = functools.partial(_look, question, host, at_login)
    for name, found in as_user.for_each(others, look, USER_SECONDS, USERS_AT_ONCE).items():
        looks[name] = _unseen(question, found["error"]) if "error" in found else cast(Look, found)
    if remember and others and STATE_FOLDER.is_dir():  # a host that set-up never changed stays untouched
        with contextlib.suppress(OSError), STORED.locked():  # nothing is lost: the next run looks again
            STORED.write({name: found for name, found in looks.items() if not found["shells"]["error"]})
    return {user.pw_name: looks[user.pw_name] for user in users}


def _stored() -> Dict[str, Look]:
    try:
        found = STORED.read()
    except (Failure, OSError):
        return {}
    return {name: look for name, look in found.items() if set(look) == set(Look.__annotations__)}


def _unseen(question: Question, error: str) -> Look:
    return {
        "shells": {"likeness": {}, "error": error, "is_sites_error": True, "cuptis": []},
        "commands": {command: {"error": error} for command in question.commands},
        "library_path": [],
        "noise": 0,
        "files": [],
        "paths": [],
        "stamp": "",
    }


def _sessions(
    question: Question, user: pwd.struct_passwd, at_login: Optional[limits.Limits]
) -> Tuple[Dict[ShellKind, shells.Session], Dict[ShellKind, Failure]]:
    """A shell of `ssh host command` is tried only if a login of its sort has answered."""
    sessions: Dict[ShellKind, shells.Session] = {}
    errors: Dict[ShellKind, Failure] = {}
    needs = {"site_ssh": {"site"}, "ssh": {"terminal", "login"}}
    for kind in question.kinds:
        if kind not in needs or needs[kind] & set(sessions):
            try:
                setup = None if kind in UNDER_SSH else question.setup
                sessions[kind] = shells.session(user, kind, setup, at_login).for_tools()
            except Failure as error:
                errors[kind] = error
    if not sessions:
        raise errors[question.kinds[0]]
    return sessions, errors


def _look(question: Question, host: str, at_login: Dict[str, limits.Limits], user: pwd.struct_passwd) -> Look:
    every, errors = _sessions(question, user, at_login.get(user.pw_name))
    sessions = {kind: found for kind, found in every.items() if kind in shells.PERSONAL} or every
    main = next(iter(sessions.values()))
    commands = {command: _lookup(command, sessions, question.secure_path) for command in question.commands}
    # The facts hold no value that personal files export.
    public = next((found.environment for kind, found in every.items() if kind not in shells.PERSONAL), {})
    library_path = list(filter(None, public.get("LD_LIBRARY_PATH", "").split(":")))
    searched = {
        folder for found in sessions.values() for folder in found.environment.get("PATH", "").split(":")
    }
    searched.update((question.secure_path or "").split(":"))
    programs = [f"{folder}/{command}" for folder in searched if folder for command in question.commands]
    preloaded = main.environment.get("LD_PRELOAD", "").replace(":", " ").split()
    files = [*startup_files.of_a_home(user.pw_dir), *programs, *library_path, *preloaded]
    look: Look = {
        "shells": {
            "likeness": {
                kind: environment_fingerprint.of(found, user)
                for kind, found in sessions.items()
                if kind not in UNDER_SSH
            },
            "error": str(errors["terminal"]) if "terminal" in errors else None,
            "is_sites_error": False,
            "cuptis": cupti.on_library_path(main),
        },
        "commands": commands,
        "library_path": library_path,
        "noise": sum(found.noise for kind, found in sessions.items() if kind in UNDER_SSH),
        "files": sorted({*files, *(main.aliases or {}).values()}),
        "paths": sorted(
            {path for found in sessions.values() for path in environment_fingerprint.paths_in(found)}
        ),
        "stamp": "",
    }
    return {**look, "stamp": _users_stamp(user, host, look)}


def _lookup(command: str, sessions: Dict[ShellKind, shells.Session], secure_path: Optional[str]) -> Lookup:
    def find(session: shells.Session) -> Optional[OnPath]:
        path = session.find(command)
        return {"path": path, "real_path": launcher_script.resolve(path) or path} if path else None

    found: Dict[str, Optional[OnPath]] = {kind: find(session) for kind, session in sessions.items()}
    if "present" not in sessions:
        path = secure_path or next(iter(sessions.values())).environment.get("PATH", "")
        found["sudo"] = find(shells.Session({"PATH": path}, {}))
    return cast(Lookup, found)


def _users_stamp(user: pwd.struct_passwd, host: str, look: Look) -> str:
    return _stamp([host, tuple(user), accounts.group_names(user)], look["files"], look["paths"])


def _stamp(given: object, files: Sequence[str], paths: Sequence[str]) -> str:
    traits = [given, list(map(_version_of, files)), list(map(environment_fingerprint.state_of, paths))]
    return hashlib.sha256(ascii(traits).encode()).hexdigest()[:16]


def _version_of(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return path, status.st_ino, status.st_size, status.st_ctime_ns
