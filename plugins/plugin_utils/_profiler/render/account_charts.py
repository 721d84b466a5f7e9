"""Draw the account of time for the web page: by rank, by step, and as the timeline of one typical step."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ....module_utils._profiler.breakdown import Part, Parts, Span
from ..advice.summary import Account
from ..advice.workers import Worker
from ..formatting import PART_NAMES, duration, in_words, percent
from .elements import tag

MAX_DRAWN = 8  # ranks whose steps are drawn
COLOURS: dict[Part, str] = {
    "compute": "#4d8f00",
    "communication": "#00a0a0",
    "copies": "#9acd6a",
    "data": "#e08a00",
    "sync": "#d1342f",
    "allocating": "#8c564b",
    "compiling": "#d16ba5",
    "launching": "#d9c400",
    "cpu": "#2f7ad1",
    "gil": "#8a4fd1",
    "peer": "#7fd0e0",
    "waiting": "#777",
    "profiler": "#bbb",
}
STYLE = """
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: .85rem; }
.legend span { border-left: .9rem solid var(--part); padding-left: .3rem; line-height: 1; margin: .25rem 0; }
.bar, .steps, .step { display: flex; background: var(--faint); }
.bar { height: 1.4rem; } .steps { height: 7rem; align-items: flex-end; gap: 1px; }
.step { flex: 1; flex-direction: column-reverse; }
.bar i, .step i, .track i { background: var(--part); }
.lane { display: grid; grid-template-columns: 9rem 1fr; font-size: .85rem; margin-bottom: 2px; }
.track { position: relative; overflow: hidden; background: var(--faint); }
.track i { position: absolute; height: 100%; min-width: 1px; box-shadow: inset -1px 0 #0002; }
""" + "".join(f".is-{part} {{ --part: {colour}; }}\n" for part, colour in COLOURS.items())


def sections(accounts: Sequence[Account], workers: Sequence[Worker]) -> list[Element]:
    if not accounts:
        return []
    seen = [part for part in PART_NAMES if any(part in account["parts"] for account in accounts)]
    legend = tag(
        "div", *(tag("span", PART_NAMES[part], class_=f"is-{part}") for part in seen), class_="legend"
    )
    drawn = [
        (f"{worker.name}: " if len(workers) > 1 else "", worker.process) for worker in workers[:MAX_DRAWN]
    ]
    by_step = [
        _by_step(name + gpu, steps["count"], groups)
        for name, process in drawn
        if (steps := process["steps"])
        for gpu, groups in [(f"GPU {one['device']}, ", one["by_step"]) for one in process["gpus"]]
        or [("", process["by_step"])]
    ]
    typical = [_timeline(name, process["typical_step"]) for name, process in drawn if process["typical_step"]]
    has_steps = any(process["steps"] for _name, process in drawn)
    found = [tag("section", tag("h2", "Where the time goes"), legend, *map(_by_rank, accounts), id="by-rank")]
    if by_step:
        found.append(tag("section", tag("h2", "Step by step"), *by_step, id="by-step"))
    if typical:
        heading = tag("h2", "A typical step" if has_steps else "The steady part")
        found.append(tag("section", heading, *typical, id="typical-step"))
    if len(workers) > MAX_DRAWN and (by_step or typical):
        found.append(tag("p", f"The steps of the first {MAX_DRAWN} ranks are drawn. The JSON file has all."))
    return found


def _pieces(parts: Parts) -> list[Element]:
    total = sum(parts.values()) or 1
    return [
        tag(
            "i",
            class_=f"is-{part}",
            style=f"flex: {100 * parts[part] / total:.2f}",
            title=f"{name}: {duration(parts[part])}, {percent(parts[part] / total)}",
        )
        for part, name in PART_NAMES.items()
        if parts.get(part, 0) >= total / 1000
    ]


def _by_rank(account: Account) -> Element:
    caption = tag("figcaption", f"{account['name']}: {in_words(account['parts'])}")
    return tag("figure", caption, tag("div", *_pieces(account["parts"]), class_="bar"))


def _by_step(name: str, count: int, groups: Sequence[Parts]) -> Element:
    longest = max(sum(parts.values()) for parts in groups) or 1
    columns = (
        tag(
            "div", *_pieces(parts), class_="step", style=f"height: {100 * sum(parts.values()) / longest:.1f}%"
        )
        for parts in groups
    )
    each = f", averaged in {len(groups)} groups" if count > len(groups) else ""
    caption = tag("figcaption", f"{name}{count:,} steps{each}, from 0 to {duration(longest)}")
    return tag("figure", caption, tag("div", *columns, class_="steps"))


def _timeline(name: str, spans: Sequence[Span]) -> Element:
    length = max(span["end"] for span in spans) or 1
    tracks: dict[str, list[Element]] = {}
    for span in spans:
        seconds = span["end"] - span["start"]
        block = tag(
            "i",
            class_=f"is-{span['part']}",
            style=f"left: {100 * span['start'] / length:.2f}%; width: {100 * seconds / length:.2f}%",
            title=f"{span['name'] or PART_NAMES[span['part']]}: {duration(seconds)}",
        )
        tracks.setdefault(span["row"], []).append(block)
    lanes = (
        tag("div", tag("span", row), tag("div", *tracks[row], class_="track"), class_="lane")
        for row in sorted(tracks, key=lambda row: (row == "idle", row.replace("compute", "")))
    )
    return tag("figure", tag("figcaption", f"{name}{duration(length)}, from left to right"), *lanes)
