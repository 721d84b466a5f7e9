"""Make text from a host or a user safe to print on a terminal."""

from __future__ import annotations

from collections.abc import Iterable


def printable(line: str) -> str:
    """Replace control characters with spaces, so that the text cannot move the cursor or start a line."""
    return "".join(character if character.isprintable() else " " for character in line)


def paragraphs(sections: Iterable[Iterable[str]]) -> str:
    """Join lists of lines into printable text, with an empty line between the lists."""
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections) + "\n"
