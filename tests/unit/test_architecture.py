"""The direction of imports, and the one owner of a run's state. docs/architecture.md gives the reasons."""

import ast
import graphlib
import re
from pathlib import Path
from typing import get_args

import pytest
from ansible_collections.gpulab.profiling.plugins.module_utils._common import catalog as _catalog
from ansible_collections.gpulab.profiling.plugins.plugin_utils._common import finding_kinds
from ansible_collections.gpulab.profiling.plugins.plugin_utils._provisioner.model import catalog

PLUGINS = Path(__file__).parents[2] / "plugins"
FILES = sorted(PLUGINS.rglob("*.py"))
# From the top. A file imports from its own floor and from those below it.
FLOORS = """
    action lookup doc_fragments modules
    plugin_utils/_ansible plugin_utils/_command plugin_utils/_report
    plugin_utils/_engine/flows plugin_utils/_engine plugin_utils/_captures
    plugin_utils/_rules/decide.py plugin_utils/_rules/proofs plugin_utils/_rules/diagnosis
    plugin_utils/_rules/roles plugin_utils/_rules/releases plugin_utils/_rules/platforms plugin_utils/_rules
    plugin_utils/_settings plugin_utils/_model
    module_utils/_facts module_utils/_capture module_utils/_proofs module_utils/_install module_utils/_undo
    module_utils/_packages module_utils/_alternatives.py module_utils/_user_files.py module_utils/_changes.py
    module_utils/_turns.py module_utils/_host module_utils/_state module_utils module_utils/_types
""".split()  # noqa: SIM905
KNOW_ANSIBLE = ("action", "lookup", "modules", "plugin_utils/_ansible", "module_utils/_packages")


def floor_of(path):
    return max((floor for floor in FLOORS if path.is_relative_to(PLUGINS / floor)), key=len)


def imports_of(path):
    """The collection's own files that it imports."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            named = [base, *(base / alias.name for alias in node.names)]
            yield from (file for file in (part.with_suffix(".py") for part in named) if file.is_file())


def test_no_file_imports_from_a_floor_above_it():
    imports = {path: set(imports_of(path)) for path in FILES}
    assert sum(map(len, imports.values())) > len(FILES)
    upward = [
        f"{path.relative_to(PLUGINS)} imports {other.relative_to(PLUGINS)}"
        for path, others in imports.items()
        for other in others
        if FLOORS.index(floor_of(other)) < FLOORS.index(floor_of(path))
    ]
    assert upward == []
    graphlib.TopologicalSorter(imports).prepare()  # raises on a circle


def test_only_the_adapter_and_the_plugins_know_ansible():
    knowing = {
        floor_of(path) for path in FILES if re.search(r"(?m)^\s*(from|import) ansible\b", path.read_text())
    }
    assert knowing == set(KNOW_ANSIBLE)


def test_only_the_state_changes_the_state():
    assignments = [
        f"{path.name}:{node.lineno}"
        for path in FILES
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(getattr(node, "ctx", None), ast.Store) and "module_utils" not in path.parts
        if re.match(r"(\w+\.)*state\.", ast.unparse(node))
    ]
    assert assignments == []


@pytest.mark.parametrize(
    ("literal", "table"),
    [
        (finding_kinds.FindingId, finding_kinds.KINDS),
        (_catalog.ToolName, _catalog.TOOL_NAMES),
        (_catalog.ToolName, [*catalog.TOOLS, "vscode", "remote_target"]),
    ],
    ids=["findings", "tools on the host", "tools on the controller"],
)
def test_each_name_has_its_row(literal, table):
    assert sorted(get_args(literal)) == sorted(table)
