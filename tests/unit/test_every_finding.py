"""Runs last, and sees which findings the other unit tests have made the product raise."""

from pathlib import Path

import pytest

from plugins.plugin_utils._common.finding_kinds import KINDS

from .conftest import raised_by_the_product


def test_every_finding_is_raised_by_some_test(request):
    others = set(Path(__file__).parent.glob("test_*.py")) - {Path(__file__).with_name("test_playbooks.py")}
    if hasattr(request.config, "workerinput") or others - {item.path for item in request.session.items}:
        pytest.skip("it needs all the unit tests, in one process")
    assert sorted(set(KINDS) - raised_by_the_product) == []
