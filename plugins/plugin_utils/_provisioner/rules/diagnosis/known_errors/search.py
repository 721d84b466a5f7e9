"""Search a pasted text for the regular expressions of known errors, quickly even in a long log.

Hundreds of regular expressions over megabytes would take many seconds. So each pattern is split into its
alternatives, and an alternative is run only if the text holds every word that the alternative needs.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
# One piece of a pattern: an escape, a class of characters, a count in braces, or a single character.
_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|\{[\d,]+\}|.")
_ONLY_LETTERS = bytes(code if ord("a") <= code <= ord("z") else ord(" ") for code in range(256))


class _Alternative(NamedTuple):
    pattern: str  # in lower case, as a search that ignores case is several times slower
    words: list[str]  # every match holds all of these; the longest comes first


@lru_cache(maxsize=None)
def _alternatives(pattern: str) -> list[_Alternative]:
    """Split a pattern at each top-level ``|``, and list the words that each part needs."""
    found = []
    source, letters, depth = "", "", 0
    for written in [*_PIECE.findall(pattern), "|"]:
        piece = written if written.startswith("\\") else written.lower()
        if piece == "|" and depth == 0:
            found.append(_Alternative(source, sorted(letters.split(), key=len, reverse=True)))
            source = letters = ""
            continue
        source += piece
        depth += {"(": 1, ")": -1}.get(piece, 0)
        if piece[0] in "?*{":  # The piece before this one may be absent.
            letters = letters[:-1]
        letters += piece if depth == 0 and piece.isascii() and piece.isalpha() else " "
    return found


class PastedText:
    """A text in lower case, without the colours and line breaks that terminals and chat programs add."""

    def __init__(self, text: str) -> None:
        self.plain = " ".join(_COLOUR.sub("", text).lower().split())
        words = set(self.plain.encode("ascii", "replace").translate(_ONLY_LETTERS).split())
        self._vocabulary = b" ".join(words).decode()

    def spans(self, pattern: str) -> list[tuple[int, int]]:
        """Return the start and the end of every match in the plain text."""
        return [
            match.span()
            for alternative in _alternatives(pattern)
            if all(word in self._vocabulary for word in alternative.words)
            for match in re.finditer(alternative.pattern, self.plain)
        ]
