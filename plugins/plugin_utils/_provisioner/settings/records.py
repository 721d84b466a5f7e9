"""Types and parsers for the settings whose entries are mappings: the user's own package files, extra
repositories, launchers, releases to pin or avoid, and acknowledged findings.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from ....module_utils._common.catalog import TOOL_NAMES
from ..._common.finding_kinds import KINDS
from ..._common.release import Release
from ..model.catalog import TOOLS
from ..model.plan import LauncherStep
from ..model.release_rule import Rule
from . import values

ARCH_ALIASES = {
    "amd64": "x86_64",
    "x64": "x86_64",
    "arm64": "aarch64",
    "sbsa": "aarch64",
    "ppc64el": "ppc64le",
}
FILE_KINDS = r"\.(deb|rpm|run|tar|tar\.(gz|xz|bz2|zst)|tgz)$"


@dataclass(frozen=True)
class UserFile:
    """A package or archive from profiling_files: a path on the controller, or a URL."""

    src: str
    sha256: str
    arch: str | None = None

    @property
    def is_url(self) -> bool:
        return "://" in self.src

    @property
    def name(self) -> str:
        return PurePosixPath(unquote(urlsplit(self.src).path) if self.is_url else self.src).name


@dataclass(frozen=True)
class Repository:
    url: str
    key_url: str
    fingerprints: tuple[str, ...]
    suite: str | None = None
    components: tuple[str, ...] = ()
    name: str | None = None  # for its files on the host


@dataclass(frozen=True)
class Launcher:
    """A command on PATH that starts ``program`` with its own libraries first."""

    name: str
    program: str
    library_path: tuple[str, ...]

    @property
    def path(self) -> str:
        return f"/usr/local/bin/{self.name}"

    def as_options(self) -> LauncherStep:
        return {"path": self.path, "program": self.program, "library_path": list(self.library_path)}


def _file_source(value: Any) -> str:
    source = values.url(value) if "://" in values.text(value) else str(values.path(value))
    name = UserFile(source, "").name
    if not re.search(FILE_KINDS, name):
        raise ValueError(f"{name} is not a .deb, .rpm, .run or tar file")
    return source


def _host_path(value: Any) -> str:
    path = values.text(value)
    # The loader splits its path at : and ;, and expands $ORIGIN in it.
    if not path.startswith("/") or re.search(r"[:;$\n]", path):
        raise ValueError(f"{path!r} is not an absolute path without : ; or $")
    return str(PurePosixPath(path))


def _launcher(program: str, library_path: tuple[str, ...], name: str | None = None) -> Launcher:
    entry = Launcher(name or PurePosixPath(program).name, program, library_path)
    if not re.fullmatch(r"\w[\w.+-]*", entry.name):
        raise ValueError(f"{entry.name!r} is not a plain name for a command; give the entry a name")
    if entry.path == program or any(entry.name in (tool.name, *tool.commands) for tool in TOOLS.values()):
        raise ValueError(f"the name {entry.name} is taken; give the entry another name")
    if not library_path:
        raise ValueError(f"the library_path of {entry.name} is empty")
    return entry


def launchers(value: Any) -> tuple[Launcher, ...]:
    entries = values.list_of(_launcher_entry)(value)
    names = [entry.name for entry in entries]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two entries have the name {name}")
    return entries


def _library_path(value: Any) -> tuple[str, ...]:
    """A list of folders, or one string as LD_LIBRARY_PATH is written."""
    return values.list_of(_host_path)(value.strip(":").split(":") if isinstance(value, str) else value)


def _release_parser(tool: str) -> values.Parser[Release]:
    return values.cuda_release if TOOLS[tool].follows_cuda else values.release


def tool_versions(value: Any) -> dict[str, str | Release]:
    versions = {}
    for name, version in values.mapping(value).items():
        tool = tool_with_releases(name)
        if tool == "nsys":
            raise ValueError("nsys has a setting of its own, profiling_nsys_version")
        try:
            versions[tool] = values.word_or(("auto", "latest"), _release_parser(tool))(version)
        except ValueError as error:
            raise ValueError(f"{tool}: {error}") from None
    return versions


def acknowledged(value: Any) -> dict[str, str]:
    """Findings' ids, each with a reason or without."""
    finding_id = values.word_among([name for name in KINDS if name != "bad_setting"], "a finding's id")
    if isinstance(value, Mapping) or (isinstance(value, str) and value.lstrip().startswith("{")):
        return {
            finding_id(name): values.text(reason) if reason else ""
            for name, reason in values.mapping(value).items()
        }
    return dict.fromkeys(values.list_of(finding_id)(value), "")


def _release_rule(tool: str = "nsys", **keys: Any) -> tuple[str, Rule]:
    keys.update({end: _release_parser(tool)(keys[end]) for end in ("first", "last") if end in keys})
    rule = Rule(**keys)
    if not rule.first and not rule.last:
        raise ValueError("an entry needs first, last or both")
    if rule.first and not rule.first.within(None, rule.last):
        raise ValueError(f"an entry's first, {rule.first}, comes after its last, {rule.last}")
    return tool, rule


TOOL_ALIASES = {alias: name for name, described in TOOLS.items() for alias in described.aliases}
tool = values.one_of(*TOOL_NAMES, aliases=TOOL_ALIASES)
tool_with_releases = values.one_of(*TOOLS, aliases=TOOL_ALIASES)
_launcher_entry = values.record(
    _launcher,
    required=("program", "library_path"),
    name=values.text,
    program=_host_path,
    library_path=_library_path,
)
user_file = values.record(
    UserFile,
    required=("src", "sha256"),
    src=_file_source,
    sha256=values.sha256,
    arch=values.one_of("x86_64", "aarch64", "ppc64le", aliases=ARCH_ALIASES),
)
repository = values.record(
    Repository,
    required=("url", "key_url", "fingerprints"),
    url=values.url,
    key_url=values.url,
    fingerprints=values.fingerprints,
    suite=values.text,
    components=values.list_of(values.text),
)
release_rule = values.record(
    _release_rule,
    required=("reason",),
    tool=tool_with_releases,
    first=lambda value: value,  # parsed once the tool is known
    last=lambda value: value,
    effect=values.one_of("forbid", "known_bad", "discourage"),
    reason=values.text,
)
