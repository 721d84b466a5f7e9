"""Write a capture's summary as a web page, in one file that loads nothing and runs no script."""

from __future__ import annotations

import math
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ....module_utils._profiler.breakdown import TableName
from ....module_utils._profiler.results import Rank
from ..._common.findings import Finding
from ..advice import summary as summaries
from ..advice import workers
from ..advice.observation import Observation
from ..advice.summary import Entry, Summary
from ..formatting import duration, percent, shortened
from . import account_charts, flame_graph, terminal
from .elements import tag

MAX_RANKS_DRAWN = 16
STYLE = """
:root { color-scheme: light dark; --gpu: #4d8f00; --cpu: #2f7ad1; --faint: #8882; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
h1, td, li, p { overflow-wrap: anywhere; }
li { margin-bottom: .5rem; } li strong, li code { display: block; }
figure { margin: .75rem 0; } figcaption, .axis, th { font-size: .85rem; }
svg { display: block; width: 100%; height: 3.5rem; background: var(--faint); }
.gpu { fill: var(--gpu); } .cpu { fill: var(--cpu); }
.axis { display: flex; justify-content: space-between; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: .2rem .4rem; border-bottom: 1px solid var(--faint); text-align: right; }
th:first-child, td:first-child { text-align: left; width: 55%; }
td:first-child { font: .85rem/1.8 ui-monospace, monospace; }
"""


def render(title: str, summary: Summary, ranks: Sequence[Rank], findings: Sequence[Finding], end: str) -> str:
    stands_out = list(map(_observation, summary["observations"]))
    warnings = [tag("li", tag("strong", found.evidence), tag("span", found.remedy)) for found in findings]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", STYLE + account_charts.STYLE + flame_graph.STYLE),
    )
    body = tag(
        "body",
        tag("h1", title),
        tag("p", " ".join(summary["headline"])),
        tag("h2", "What stands out"),
        tag("ol", *stands_out) if stands_out else tag("p", summary["verdict"] or ""),
        *(tag("p", hint) for hint in summary["record_next"]),
        *([tag("h2", "Limits of this capture"), tag("ul", *warnings)] if warnings else []),
        *account_charts.sections(summary["account"], workers.of(ranks)),
        *flame_graph.section([stack for rank in ranks for stack in rank["digest"].get("stacks", ())]),
        *_pictures(ranks),
        *(part for name, entries in summary["top"].items() for part in _table(name, entries)),
        tag("p", end),
    )
    return "<!doctype html>\n" + ElementTree.tostring(tag("html", head, body, lang="en"), "unicode", "html")


def _observation(observation: Observation) -> Element:
    source = [tag("code", observation["source"])] if observation["source"] else []
    advice = tag("span", f"{observation['next_step']} {terminal.gain_of(observation)}")
    return tag("li", tag("strong", observation["text"]), *source, advice)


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
            drawn.append(tag("div", *(tag("span", mark) for mark in marks), class_="axis"))
    if len(ranks) > MAX_RANKS_DRAWN:
        drawn.append(tag("p", f"The first {MAX_RANKS_DRAWN} ranks are drawn. The JSON file has all."))
    return [tag("h2", "When the GPU and the CPUs worked"), *drawn] if drawn else []


def _bars(kind: str, parts: Sequence[float], most: int, caption: str) -> Element:
    outline = "".join(f"V{100 - 100 * min(1, part / most):.1f}h1" for part in parts)
    picture = tag(
        "svg",
        tag("path", d=f"M0 100{outline}V100z", class_=kind),
        viewBox=f"0 0 {len(parts)} 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=caption,
    )
    return tag("figure", tag("figcaption", caption), picture)


def _table(name: TableName, entries: Sequence[Entry]) -> list[Element]:
    is_timed = name not in summaries.OF_SAMPLES
    headings = ["Name", "Share", *(["Time", "Count"] if is_timed else ["Samples"])]
    rows = [
        tag(
            "tr",
            tag("td", shortened(entry["name"], 200), title=entry["name"]),
            tag("td", percent(entry["share"])),
            *([tag("td", duration(entry["seconds"] or 0))] if is_timed else []),
            tag("td", f"{entry['count']:,}"),
        )
        for entry in entries
    ]
    heading = tag("tr", *(tag("th", words) for words in headings))
    return [tag("h2", summaries.TITLES[name]), tag("table", heading, *rows)]
