"""The settings whose entries are mappings."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from .._rules.release_rules import EFFECTS, Rule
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


def _file_source(value: Any) -> str:
    source = values.url(value) if "://" in values.text(value) else str(values.path(value))
    name = UserFile(source, "").name
    if not re.search(FILE_KINDS, name):
        raise ValueError(f"{name} is not a .deb, .rpm, .run or tar file")
    return source


def _bounded_rule(**keys: Any) -> Rule:
    rule = Rule(**keys)
    if not rule.first and not rule.last:
        raise ValueError("an entry needs first, last or both")
    if rule.first and not rule.first.within(None, rule.last):
        raise ValueError(f"an entry's first, {rule.first}, comes after its last, {rule.last}")
    return rule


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
    _bounded_rule,
    required=("reason",),
    first=values.release,
    last=values.release,
    effect=values.one_of(*EFFECTS),
    reason=values.text,
)
