"""Which ansible-core to use for which Python."""

import pytest
from ansible.module_utils import basic
from ansible.release import __version__ as installed_core

from plugins.plugin_utils._provisioner.rules.platforms import pythons


# Read from _PY_MIN in each release's module_utils/basic.py. 2.16 also runs on 2.7, which our modules do not.
@pytest.mark.parametrize(
    ("core", "oldest"),
    [
        ("2.16.20", (3, 6)),
        ("2.17.14", (3, 7)),
        ("2.18.19", (3, 8)),
        ("2.19.15", (3, 8)),
        ("2.20.10", (3, 9)),
        ("2.21.6", (3, 9)),
        ("2.22.0", (3, 9)),
        ("2.22.0rc1", (3, 9)),
    ],
)
def test_each_cores_oldest_python(core, oldest):
    assert pythons.oldest_python(core) == oldest


@pytest.mark.skipif(installed_core.startswith("2.16."), reason="its _PY_MIN is no version")
def test_the_table_agrees_with_the_installed_core():
    assert pythons.oldest_python(installed_core) == basic._PY_MIN


def test_versions_are_compared_as_numbers():
    found = {"/usr/bin/python": "2.7.18", "/usr/bin/python3": "3.6.8", "/usr/bin/python3.11": "3.11.9"}
    assert pythons.usable(found, "2.22.0") == ["/usr/bin/python3.11"]


@pytest.mark.parametrize(
    ("version", "core", "advised"),
    [
        ("3.6.9", "2.17.0", "2.16"),
        ("3.6.8", "2.22.0", "2.16"),
        ("3.7.3", "2.19.1", "2.17"),
        ("3.8.10", "2.22.0", "2.19"),
    ],
)
@pytest.mark.parametrize("configured", [None, "/usr/bin/python3"])
def test_an_old_python_gets_one_sentence_naming_the_core_to_use(version, core, advised, configured):
    finding = pythons.explain({"/usr/bin/python": "2.7.17", "/usr/bin/python3": version}, core, configured)
    assert finding.evidence.endswith(f"use ansible-core {advised}.")
    assert f"ANSIBLE_CORE={advised}" in finding.remedy


@pytest.mark.parametrize("found", [{}, {"/usr/bin/python": "2.7.17"}, {"/usr/bin/python3": "3.5.2"}])
def test_where_no_core_would_help_none_is_named(found):
    finding = pythons.explain(found, "2.19.1", None)
    assert "python3" in finding.remedy
    assert "ansible-core" not in finding.evidence


@pytest.mark.parametrize(
    ("configured", "state"), [("/usr/bin/python3", "3.6.8"), ("/opt/gone", "does not run")]
)
def test_a_wrong_interpreter_setting_is_given_the_right_one(configured, state):
    found = {"/usr/bin/python3": "3.6.8", "/usr/bin/python3.11": "3.11.9"}
    finding = pythons.explain(found, "2.19.1", configured)
    assert state in finding.evidence
    assert "/usr/bin/python3.11" in finding.remedy
