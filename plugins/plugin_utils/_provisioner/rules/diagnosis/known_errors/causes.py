"""Groups of findings that explain several errors each."""

from __future__ import annotations

from ....._common.finding_kinds import FindingId

# fmt: off
ABSENT: tuple[FindingId, ...] = ("tool_missing", "tool_not_on_path", "tool_shadowed")
SAMPLING: tuple[FindingId, ...] = (
    "paranoid_too_strict", "paranoid_in_container", "paranoid_overridden", "container_blocks_sampling",
)
COUNTERS: tuple[FindingId, ...] = (
    "counters_closed", "counters_closed_outside", "counters_await_reboot", "counters_overridden",
    "counters_not_live", "counters_unset", "login_needed",
)
# The release of the tool does not fit the GPU or its driver.
MISFIT: tuple[FindingId, ...] = (
    "gpu_unsupported", "tool_unfit", "tool_discouraged", "tool_unavailable", "own_copy_fails",
)
# The user cannot open a Jetson's debug device nodes.
DEBUG_NODES: tuple[FindingId, ...] = (
    "group_missing", "group_in_directory", "debug_nodes_closed", "login_needed", "login_predates_group",
)
# The tool is sound, and the user's shell, home or temporary folder stops it.
SURROUNDINGS: tuple[FindingId, ...] = (
    "tmp_full", "tmp_closed", "session_files_stuck", "variable_breaks_tool", "limit_breaks_tool",
    "login_limit_breaks_tool", "own_settings_break_tool", "own_copy_fails", "no_report",
)
# fmt: on
