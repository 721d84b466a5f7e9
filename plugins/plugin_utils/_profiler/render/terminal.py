"""Write a capture's summary as the few lines that a terminal shows."""

from __future__ import annotations

from ....module_utils._profiler.breakdown import TableName
from ..advice.summary import OF_SAMPLES, TITLES, Entry, Summary
from ..formatting import duration, percent, shortened

ROWS_ON_A_TERMINAL = 3
MIN_SAMPLES = 5  # below which chance decides
MIN_SHARE = 0.01  # of a list
SHORTEST_WAIT, SHORTEST_IDLING = 0.2, 0.05  # of the time


def amount_of(entry: Entry) -> str:
    if entry["seconds"] is None:
        return percent(entry["share"])
    return f"{duration(entry['seconds'])}, {entry['count']:,}x"


def _is_notable(name: TableName, entry: Entry, summary: Summary) -> bool:
    """Whether a row earns a line. The web page has the rest, such as the interpreter's own functions."""
    if name == "waits" and summary["gpu_busy"] is None:
        return (entry["seconds"] or 0) >= SHORTEST_WAIT * (summary["seconds"] or 0)
    if name in OF_SAMPLES and entry["count"] < MIN_SAMPLES:
        return False
    if name == "while_idle" and (summary["gpu_busy_after_start_up"] or 0) > 1 - SHORTEST_IDLING:
        return False
    return entry["share"] >= MIN_SHARE and (name != "native" or "python" not in summary["top"])


def lines(summary: Summary) -> list[str]:
    output = list(summary["headline"])
    for name, entries in summary["top"].items():
        shown = [entry for entry in entries if _is_notable(name, entry, summary)][:ROWS_ON_A_TERMINAL]
        if shown:
            width = max(len(amount_of(entry)) for entry in shown)
            output += [
                f"{TITLES[name]}:",
                *(f"  {amount_of(e):>{width}}  {shortened(e['name'])}" for e in shown),
            ]
    output += ["What stands out:" if summary["observations"] else "Nothing stands out."]
    for number, observation in enumerate(summary["observations"], 1):
        output += [f"  {number}. {observation['text']}", f"     {observation['next_step']}"]
    return output
