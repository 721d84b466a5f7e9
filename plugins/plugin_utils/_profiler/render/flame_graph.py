"""Draw call stacks for the web page as a flame graph, with each caller above what it calls."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ....module_utils._profiler.breakdown import Stack
from ..formatting import percent
from .elements import tag

MIN_SHARE = 0.003
STYLE = """
.calls { display: flex; } .call { min-width: 0; }
.call b { display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; color: #000;
  font: .75rem/1.5 ui-monospace, monospace; text-indent: .2rem; box-shadow: inset -1px -1px #fff8; }
"""


def section(stacks: Sequence[Stack]) -> list[Element]:
    total = sum(stack["samples"] for stack in stacks)
    if not total:
        return []
    words = tag(
        "p", "A function is as wide as its share of the running time, and stands above those that it calls."
    )
    return [tag("section", tag("h2", "Flame graph"), words, _calls(stacks, 0, total), id="flame-graph")]


def _calls(stacks: Sequence[Stack], depth: int, total: float) -> Element:
    """Draw the frames at one depth of stacks that agree up to there."""
    callees: dict[str, list[Stack]] = {}
    for stack in stacks:
        if len(stack["frames"]) > depth:
            callees.setdefault(stack["frames"][depth], []).append(stack)
    of_caller, drawn = sum(stack["samples"] for stack in stacks), []
    for name, own in sorted(callees.items()):
        samples = sum(stack["samples"] for stack in own)
        if samples >= MIN_SHARE * total:
            colour = f"background: hsl({15 + zlib.crc32(name.encode(errors='replace')) % 35} 85% 70%)"
            frame = tag("b", name, style=colour, title=f"{name}: {percent(samples / total)}")
            width = f"width: {100 * samples / of_caller:.2f}%"
            drawn.append(tag("div", frame, _calls(own, depth + 1, total), class_="call", style=width))
    return tag("div", *drawn, class_="calls")
