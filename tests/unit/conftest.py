import sys

import pytest
from hypothesis import HealthCheck, settings

from plugins.plugin_utils._common.findings import Finding

# Derandomized and without a database, so that every machine tries the same examples.
settings.register_profile(
    "sample",
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("exhaustive", settings.get_profile("sample"), max_examples=10_000)


def pytest_configure(config):
    settings.load_profile(config.getoption("hypothesis_profile") or "sample")


@pytest.fixture
def tree(tmp_path):
    """Writes files below a temporary root, and returns that root."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


@pytest.fixture
def script(tree):
    """Writes a shell script, and returns its path."""

    def write(body, name="program"):
        path = tree({name: f"#!/bin/sh\n{body}\n"}) / name
        path.chmod(0o755)
        return str(path)

    return write


raised_by_the_product = set()


@pytest.fixture(autouse=True, scope="session")
def _note_raised_findings():
    """For test_every_finding.py. A finding that a test builds for itself does not count."""
    build = Finding.__post_init__

    def noting(finding):
        caller = sys._getframe(2)
        while caller.f_code.co_filename.endswith(("_common/findings.py", "dataclasses.py")):
            caller = caller.f_back
        if "/plugins/" in caller.f_code.co_filename and not caller.f_code.co_filename.endswith("/state.py"):
            raised_by_the_product.add(finding.id)
        build(finding)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Finding, "__post_init__", noting)
        yield


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.stem == "test_every_finding")
