"""Recognise known error messages in pasted text, for `gpulab-profiling explain` and the doctor playbook.
The table of those errors is also the source of docs/reference/errors.md.
"""

from __future__ import annotations

from .known_errors import (
    cuda_gdb,
    cupti,
    driver,
    gui,
    installation,
    ncu_host,
    ncu_usage,
    nsys_collection,
    nsys_reports,
    nvprof,
    packages,
    sanitizer,
)
from .known_errors.row import ErrorLine, Scope
from .known_errors.search import PastedText

__all__ = ["ERROR_LINES", "ErrorLine", "recognise"]

ERROR_LINES: tuple[ErrorLine, ...] = (
    *installation.ROWS,
    *nsys_collection.ROWS,
    *nsys_reports.ROWS,
    *ncu_host.ROWS,
    *ncu_usage.ROWS,
    *cuda_gdb.ROWS,
    *sanitizer.ROWS,
    *cupti.ROWS,
    *nvprof.ROWS,
    *gui.ROWS,
    *driver.ROWS,
    *packages.ROWS,
)


def recognise(text: str) -> list[ErrorLine]:
    """Return the rows that match the text, the most telling first. ``Scope`` says which rows give way."""
    pasted = PastedText(text)
    taken = bytearray(len(pasted.plain))  # 1 for each character that a specific row has matched

    def rows(scope: Scope) -> list[ErrorLine]:
        return [row for row in ERROR_LINES if row.scope == scope]

    found = []
    for row in rows("specific"):
        spans = pasted.spans(row.pattern)
        for start, end in spans:
            taken[start:end] = b"\1" * (end - start)
        if spans:
            found.append(row)
    for row in rows("general"):
        if any(1 not in taken[start:end] for start, end in pasted.spans(row.pattern)):
            found.append(row)
    if not found:
        found = [row for row in rows("vague") if pasted.spans(row.pattern)][:1]
    return found + [row for row in rows("harmless") if pasted.spans(row.pattern)]
