"""Write a capture's summary as a web page, in one file that loads nothing.

Hosts have no Jinja, so the page is built from elements, which also escapes every name from the report.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ....module_utils._profiler.breakdown import TableName
from ....module_utils._profiler.results import Rank
from ..._common.findings import Finding
from ..advice import summary as summaries
from ..advice.summary import Entry, Summary
from ..formatting import duration, percent, shortened

MAX_RANKS_DRAWN = 16
STYLE = """
:root { color-scheme: light dark; --gpu: #4d8f00; --cpu: #2f7ad1; --faint: #8882; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
h1, td, li, p { overflow-wrap: anywhere; }
li { margin-bottom: .5rem; } li strong { display: block; }
figure { margin: .75rem 0; } figcaption, .axis, th { font-size: .85rem; }
svg { display: block; width: 100%; height: 3.5rem; background: var(--faint); }
.gpu { fill: var(--gpu); } .cpu { fill: var(--cpu); }
.axis { display: flex; justify-content: space-between; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: .2rem .4rem; border-bottom: 1px solid var(--faint); text-align: right; }
th:first-child, td:first-child { text-align: left; width: 55%; }
td:first-child { font: .85rem/1.8 ui-monospace, monospace; }
"""


def _tag(kind: str, *content: str | Element, **attributes: str) -> Element:
    """Build an element. Its text comes before its children, and ``class_`` stands for ``class``."""
    element = Element(kind, {key.strip("_").replace("_", "-"): value for key, value in attributes.items()})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element


def render(title: str, summary: Summary, ranks: Sequence[Rank], findings: Sequence[Finding], end: str) -> str:
    stands_out = [
        _tag("li", _tag("strong", o["text"]), _tag("span", o["next_step"])) for o in summary["observations"]
    ]
    warnings = [_tag("li", _tag("strong", found.evidence), _tag("span", found.remedy)) for found in findings]
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width"),
        _tag("link", rel="icon", href="data:,"),
        _tag("title", title),
        _tag("style", STYLE),
    )
    body = _tag(
        "body",
        _tag("h1", title),
        _tag("p", " ".join(summary["headline"])),
        _tag("h2", "What stands out"),
        _tag("ol", *stands_out) if stands_out else _tag("p", "Nothing stands out."),
        *([_tag("h2", "Limits of this capture"), _tag("ul", *warnings)] if warnings else []),
        *_pictures(ranks),
        *(part for name, entries in summary["top"].items() for part in _table(name, entries)),
        _tag("p", end),
    )
    return "<!doctype html>\n" + ElementTree.tostring(_tag("html", head, body, lang="en"), "unicode", "html")


def _pictures(ranks: Sequence[Rank]) -> list[Element]:
    drawn = []
    for rank in ranks[:MAX_RANKS_DRAWN]:
        digest, of_rank = rank["digest"], f"Rank {rank['number']}: " if len(ranks) > 1 else ""
        gpu, cpu = digest.get("gpu_timeline"), digest.get("cpu_timeline")
        if gpu:
            drawn.append(_bars("gpu", gpu, 1, f"{of_rank}GPU at work, from 0 to 100%"))
        if cpu:
            cores = max(1, math.ceil(max(cpu) - 0.05))
            drawn.append(_bars("cpu", cpu, cores, f"{of_rank}CPU cores at work, from 0 to {cores}"))
        if gpu or cpu:
            marks = ("0 s", duration(digest["seconds"] / 2), duration(digest["seconds"]))
            drawn.append(_tag("div", *(_tag("span", mark) for mark in marks), class_="axis"))
    if len(ranks) > MAX_RANKS_DRAWN:
        drawn.append(_tag("p", f"The first {MAX_RANKS_DRAWN} ranks are drawn. The JSON file has all."))
    return [_tag("h2", "When the GPU and the CPUs worked"), *drawn] if drawn else []


def _bars(kind: str, parts: Sequence[float], most: int, caption: str) -> Element:
    outline = "".join(f"V{100 - 100 * min(1, part / most):.1f}h1" for part in parts)
    picture = _tag(
        "svg",
        _tag("path", d=f"M0 100{outline}V100z", class_=kind),
        viewBox=f"0 0 {len(parts)} 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=caption,
    )
    return _tag("figure", _tag("figcaption", caption), picture)


def _table(name: TableName, entries: Sequence[Entry]) -> list[Element]:
    is_timed = name not in summaries.OF_SAMPLES
    headings = ["Name", "Share", *(["Time", "Count"] if is_timed else ["Samples"])]
    rows = [
        _tag(
            "tr",
            _tag("td", shortened(entry["name"], 200), title=entry["name"]),
            _tag("td", percent(entry["share"])),
            *([_tag("td", duration(entry["seconds"] or 0))] if is_timed else []),
            _tag("td", f"{entry['count']:,}"),
        )
        for entry in entries
    ]
    heading = _tag("tr", *(_tag("th", words) for words in headings))
    return [_tag("h2", summaries.TITLES[name]), _tag("table", heading, *rows)]
