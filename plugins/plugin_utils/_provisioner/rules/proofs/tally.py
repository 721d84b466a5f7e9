"""Collect the results of testing one tool for several groups of users, so that each problem is reported once,
with all the users whom it affects.
"""

from __future__ import annotations

from dataclasses import replace

from .....module_utils._provisioner.name_lists import short_list
from .....module_utils._provisioner.types.measurements import Measured
from ...._common.findings import Finding, detailed
from ..diagnosis import accounts
from .groups import Group
from .scheduling import Obstacle


class Tally:
    def __init__(self) -> None:
        self._found: dict[object, tuple[Finding, list[str]]] = {}
        self._hopeless: dict[str | None, list[list[str]]] = {}  # by copy, the users of each of its findings
        self._failed: set[str] = set()
        self._unchecked: dict[Obstacle, list[str]] = {}

    def covers(self, group: Group) -> bool:
        """Whether to skip the group's test, as a copy that fails in a clean environment fails for all."""
        for users in self._hopeless.get(group.path, ()):
            users.extend(group.users)
        return group.path in self._hopeless or (group.in_batch_only and self._failed >= set(group.users))

    def note(self, group: Group, measured: Measured, findings: list[Finding]) -> None:
        """Add one group's findings. An error of batch shells alone becomes a warning."""
        experiment = measured.get("experiment")
        is_users_own = bool(not group.path or (experiment and experiment["works_clean"]))
        for finding in findings:
            if group.in_batch_only and finding.severity == "error":
                headline = f"In a batch job's login shell only: {(finding.lines or [finding.evidence])[0]}"
                found = detailed("batch_shell_fails", headline, finding.lines[1:], finding.remedy)
                finding = replace(found, tool=finding.tool)  # noqa: PLW2901
            elif finding.severity == "error":
                self._failed.update(group.users)
            problem = finding.id, group if is_users_own else group.path
            _first, users = self._found.setdefault(problem, (finding, []))
            users += group.users
            if experiment and not is_users_own:
                self._hopeless.setdefault(group.path, []).append(users)

    def note_unchecked(self, group: Group, obstacle: Obstacle) -> None:
        if not group.in_batch_only:
            self._unchecked.setdefault(obstacle, []).extend(group.users)

    def findings(self) -> list[Finding]:
        found = [_for_all(finding, list(dict.fromkeys(users))) for finding, users in self._found.values()]
        return found + [
            accounts.not_checked(users, obstacle.reason, obstacle.remedy or "")
            for obstacle, users in self._unchecked.items()
        ]


def _for_all(finding: Finding, users: list[str]) -> Finding:
    if len(users) > 1 and finding.severity != "info":
        headline, *details = finding.lines or [finding.evidence]
        more = detailed(finding.id, headline, [*details, f"This also holds for {short_list(users[1:])}."], "")
        finding = replace(finding, evidence=more.evidence, lines=more.lines)
    return replace(finding, users=tuple(users))
