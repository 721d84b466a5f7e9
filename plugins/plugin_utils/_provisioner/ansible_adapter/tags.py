"""Which concerns --tags and --skip-tags ask for.

One task observes for all concerns. If it carried their tags, skipping one concern would skip them all.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..model.plan import ALL_ROLES, Role


def concerns(inherited: Iterable[str], variables: Mapping[str, Any]) -> list[Role]:
    """``inherited`` are the tags that a site has put on the role or on its play."""
    asked, skipped = set(variables["ansible_run_tags"]), set(variables["ansible_skip_tags"])

    def is_wanted(role: Role) -> bool:
        own = "profiling_tools" if role == "nsight_systems" else f"profiling_{role}"
        named = {*inherited, "profiling", own} - {"always"}
        tags = named if "never" in named else {*named, "all", "tagged"}
        return bool(tags & asked) and not tags & skipped

    return list(filter(is_wanted, ALL_ROLES))
