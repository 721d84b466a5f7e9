"""Pick a Python on a host that this release of ansible-core supports, or explain why there is none."""

from __future__ import annotations

from collections.abc import Mapping

from ...._common.findings import Finding
from ...._common.release import numbers

# The first core to need each Python on its targets, from ansible-core's support matrix.
OLDEST_PYTHON = {(2, 16): (3, 6), (2, 17): (3, 7), (2, 18): (3, 8), (2, 20): (3, 9)}


def oldest_python(core: str) -> tuple[int, ...]:
    return max(python for first, python in OLDEST_PYTHON.items() if first <= max(numbers(core)[:2], (2, 16)))


def usable(found: Mapping[str, str], core: str) -> list[str]:
    """Return the paths that this core can use. ``found`` has each interpreter's version by its path."""
    return [path for path, version in found.items() if numbers(version) >= oldest_python(core)]


def explain(found: Mapping[str, str], core: str, configured: str | None) -> Finding:
    good = usable(found, core)
    if configured and good:
        state = f"is Python {found[configured]}" if configured in found else "does not run"
        evidence = f"ansible_python_interpreter is {configured}, which {state}."
        return Finding("python_unusable", evidence, f"Set ansible_python_interpreter to {good[0]}.")
    newest = max(found.values(), key=numbers, default=None)
    too_new = [first for first, python in OLDEST_PYTHON.items() if python > numbers(newest)]
    if newest is None or too_new[0] == min(OLDEST_PYTHON):
        evidence = f"This host has {f'only Python {newest}' if newest else 'no Python'}."
        return Finding("python_unusable", evidence, "Install its python3 package.")
    last = f"{too_new[0][0]}.{too_new[0][1] - 1}"
    evidence = f"This host's Python {newest} is too old for ansible-core {core}; use ansible-core {last}."
    remedy = f"Run make provision ANSIBLE_CORE={last}. With --limit, the report keeps the other hosts."
    return Finding("python_unusable", evidence, remedy)
