"""The direction of imports, and the one owner of a run's state. docs/architecture.md gives the reasons."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from plugins.module_utils._common import catalog as _catalog
from plugins.plugin_utils._common import finding_kinds
from plugins.plugin_utils._provisioner.model import catalog

PLUGINS = Path(__file__).parents[2] / "plugins"
FILES = sorted(PLUGINS.rglob("*.py"))
ENTRY_POINTS = "action lookup doc_fragments modules"
COMMON = "P/_common M/_common"
# Each part's layers, from the top. A file imports from its own layer and from those below it.
PROVISIONER = """
    P/ansible_adapter P/report P/flows P/engine
    P/rules/decide.py P/rules/capture_host.py P/rules/proofs P/rules/diagnosis P/rules/roles P/rules/releases
    P/rules/platforms P/rules P/settings P/model
    M/facts M/proofs M/install M/undo M/packages M/changes M/readers M/state M/ M/types
"""
PROFILER = "P/render P/advice P/ M/capture.py M/record M/measure M/"


def folders(names, wing=""):
    tops = {"P": Path("plugin_utils", wing), "M": Path("module_utils", wing)}
    return [PLUGINS / tops.get(name[0], "") / re.sub("^[PM]/", "", name) for name in names.split()]


LAYERS = [
    *folders(f"{ENTRY_POINTS} P/_cli"),
    *folders(PROVISIONER, "_provisioner"),
    *folders(PROFILER, "_profiler"),
    *folders(COMMON),
]


def layer_of(path):
    return max((layer for layer in LAYERS if path.is_relative_to(layer)), key=lambda layer: len(layer.parts))


def imports_of(path):
    """The collection's own files that it imports."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            named = [base, *(base / alias.name for alias in node.names)]
            yield from (file for file in (part.with_suffix(".py") for part in named) if file.is_file())


IMPORTS = {path: set(imports_of(path)) for path in FILES}


def imports_where(is_wrong):
    assert sum(map(len, IMPORTS.values())) > len(FILES)
    pairs = [(path, other) for path, others in IMPORTS.items() for other in others if is_wrong(path, other)]
    return [f"{path.relative_to(PLUGINS)} imports {other.relative_to(PLUGINS)}" for path, other in pairs]


def test_no_file_imports_from_a_layer_above_it():
    rank = {path: LAYERS.index(layer_of(path)) for path in FILES}
    assert imports_where(lambda path, other: rank[other] < rank[path]) == []
    graphlib.TopologicalSorter(IMPORTS).prepare()  # raises on a circle


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("_provisioner", "_profiler"),
        ("_profiler/record", "_profiler/measure"),
        ("_profiler/record", "plugin_utils/_profiler"),
        ("_profiler/job.py", "_profiler/measure"),
    ],
)
def test_parts_that_know_nothing_of_each_other(one, other):
    assert all(any(part in str(path) for path in FILES) for part in (one, other))

    def crosses(*paths):
        return any(one in str(a) and other in str(b) for a, b in (paths, paths[::-1]))

    assert imports_where(crosses) == []


def test_only_the_command_sees_both_wings():
    seeing_both = {
        layer_of(path)
        for path, others in IMPORTS.items()
        if {"_provisioner", "_profiler"} <= {part for other in others for part in other.parts}
    }
    assert seeing_both == set(folders("P/_cli"))


def test_only_the_adapter_the_plugins_and_one_download_know_ansible():
    knowing = {
        layer_of(path) for path in FILES if re.search(r"(?m)^\s*(from|import) ansible\b", path.read_text())
    }
    assert knowing == {
        *folders("action lookup modules"),
        *folders("P/ansible_adapter M/packages", "_provisioner"),
    }


@pytest.mark.parametrize(
    ("arguments", "loaded", "not_loaded"),
    [
        ("capture --help", "_cli.arguments", "_provisioner|_profiler|subcommands"),
        ("capture", "_profiler.record", "_cli.answers|flows"),
        ("doctor --save-facts /", "flows.doctor", "_profiler"),
        ("explain LBR backtrace not supported", "known_errors", "_profiler|engine|readers"),
    ],
)
def test_a_subcommand_loads_only_what_it_uses(arguments, loaded, not_loaded):
    script = "from plugins.plugin_utils._cli.main import main; main()"
    argv = [sys.executable, "-v", "-c", script, *arguments.split()]
    said = subprocess.run(argv, cwd=PLUGINS.parent, capture_output=True, text=True, check=False).stderr
    modules = re.findall(r"(?m)^import '(plugins\S+)'", said)
    assert any(loaded in name for name in modules)
    assert [name for name in modules if re.search(not_loaded, name)] == []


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
