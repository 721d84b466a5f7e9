"""Generated files match their source."""

import re

import pytest

from plugins.action import step
from plugins.plugin_utils._provisioner.model.plan import ALL_ROLES
from scripts import generate

FILES = generate.generated_files()


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(generate.ROOT)))
def test_a_generated_file_is_current(path):
    assert path.read_text() == FILES[path], "run make generate"


def test_every_role_is_described():
    assert (
        {path.name for path in (generate.ROOT / "roles").iterdir()} - {"common", "setup"}
        == set(generate.ROLES)
        == set(ALL_ROLES)
    )


def test_every_step_is_used_and_every_used_step_exists():
    tasks = "".join(
        path.read_text() for top in ("playbooks", "roles") for path in (generate.ROOT / top).rglob("*.yml")
    )
    assert set(re.findall(r"profiling\.step:\s+name: (\w+)", tasks)) == set(step.OPTIONS["name"]["choices"])
