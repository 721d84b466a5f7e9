"""Compare releases of a tool, such as 2025.3.1, or a series of them, such as 2025.3 or CUDA's 12.4."""

from __future__ import annotations

import re
from typing import Tuple


class Release(Tuple[int, ...]):
    @classmethod
    def of(cls, text: str) -> Release:
        """From a version that starts with a release; the build number and all after it are dropped."""
        found = re.match(r"(?:\d+:)?(20\d\d)(?!\d)(?:\.(\d+))?(?:\.(\d+))?", text)
        if not found:
            raise ValueError(f"{text!r} is not a release such as 2025.3 or 2025.3.1")
        return cls(int(part) for part in found.groups() if part is not None)

    @classmethod
    def of_cuda(cls, text: str) -> Release:
        """From a version such as 12.4.127, or a package name's 12-4."""
        found = re.match(r"(?:\d+:)?(\d\d?)[.-](\d+)", text)
        if not found:
            raise ValueError(f"{text!r} is not a CUDA release such as 12.4")
        return cls(map(int, found.groups()))

    @property
    def following(self) -> Release:
        """The start of a range of all that are newer."""
        return Release((*self[:-1], self[-1] + 1))

    @property
    def preceding(self) -> Release:
        """The end of a range of all that are older."""
        return Release((*self[:-1], self[-1] - 1))

    def within(self, first: Release | None, last: Release | None) -> bool:
        """Both ends are included whole: 2025.3.2 is within a range that ends at 2025.3."""
        return (first is None or self >= first) and (last is None or self[: len(last)] <= last)

    def __str__(self) -> str:
        return ".".join(map(str, self))


def numbers(version: str | None) -> tuple[int, ...]:
    """Any dotted version, for comparing; empty when there is none."""
    found = re.match(r"\d+(?:\.\d+)*", version or "")
    return tuple(map(int, found.group().split("."))) if found else ()
