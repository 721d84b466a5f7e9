"""The type of a known error message, and groups of findings (problems on a host) that cause such errors."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ......module_utils._common.catalog import ToolName
from ....._common.finding_kinds import FindingId

# How much a row says, which decides whether it answers when other rows match too.
#   specific: it always answers.
#   general:  it answers unless a specific row matches the same words.
#   vague:    its line says that something failed, and not why. The first such row in the table answers,
#             and only if no specific or general row does.
#   harmless: its line is a note that stops nothing. It answers last, and displaces no other row.
Scope = Literal["specific", "general", "vague", "harmless"]

# fmt: off
# These explain an error only if they are about the same tool.
OF_ONE_TOOL: tuple[FindingId, ...] = (
    "tool_missing", "tool_broken", "tool_damaged", "tool_not_on_path", "tool_shadowed", "proof_failed",
    "own_copy_fails", "variable_breaks_tool", "limit_breaks_tool", "gpu_unsupported", "no_report",
)
ABSENT: tuple[FindingId, ...] = ("tool_missing", "tool_not_on_path", "tool_shadowed")
SAMPLING: tuple[FindingId, ...] = (
    "paranoid_too_strict", "paranoid_in_container", "container_blocks_sampling",
)
COUNTERS: tuple[FindingId, ...] = (
    "counters_closed", "counters_closed_outside", "counters_await_reboot", "counters_unset", "login_needed",
)
# The release of the tool does not fit the GPU or its driver.
MISFIT: tuple[FindingId, ...] = (
    "gpu_unsupported", "tool_unfit", "tool_discouraged", "tool_unavailable", "own_copy_fails",
)
# The user cannot open a Jetson's debug device nodes.
DEBUG_NODES: tuple[FindingId, ...] = (
    "group_missing", "debug_nodes_closed", "login_needed", "login_predates_group",
)
# The tool is sound, and the user's shell, home or temporary folder stops it.
SURROUNDINGS: tuple[FindingId, ...] = (
    "tmp_full", "tmp_closed", "session_files_stuck", "variable_breaks_tool", "limit_breaks_tool",
    "login_limit_breaks_tool", "own_settings_break_tool", "own_copy_fails", "no_report",
)
# fmt: on


class ErrorLine(NamedTuple):
    line: str  # as a user sees it; saved reports name the row by this text, so it never changes
    pattern: str  # searched in any case, in a text whose line breaks and blanks are single spaces
    meaning: str
    findings: tuple[FindingId, ...] = ()  # empty if the error is about the user's command or program
    tool: ToolName | None = None  # what the doctor must look at to explain it
    case: str | None = None  # its section in docs/doctor.md
    advice: str = ""  # what the user can do, whatever the host is like
    scope: Scope = "specific"

    def explains(self, finding_id: FindingId, tool: str | None) -> bool:
        """Whether the finding is a cause of this error. That ncu is missing explains no error of nsys's."""
        return finding_id in self.findings and (finding_id not in OF_ONE_TOOL or tool == self.tool)


def errors_of(tool: ToolName, *rows: ErrorLine) -> list[ErrorLine]:
    """Set the tool of each row that lists findings and names no other tool."""
    return [row._replace(tool=row.tool or tool) if row.findings else row for row in rows]
