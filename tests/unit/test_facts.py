"""The facts that hosts.py builds have the shape of the real ones, or the rules' tests would prove nothing."""

import pytest

from plugins.module_utils._common import shells
from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.facts import gather
from plugins.module_utils._provisioner.readers import gpu

from . import hosts
from .support import ME, sample


def shape(value):
    return {key: shape(item) for key, item in value.items()} if isinstance(value, dict) else None


@pytest.fixture
def real(script, monkeypatch):
    """This machine's facts, with a stand-in nsys and without anybody's shell start-up files."""
    version = f"echo {sample('nsys-version-2025.3.2.txt')}"
    monkeypatch.setitem(
        LAYOUTS, "nsys", LAYOUTS["nsys"]._replace(places=[script(version, "target-linux-x64/nsys")])
    )
    monkeypatch.setattr(shells, "session", lambda *_arguments: shells.Session({"PATH": "/nonexistent"}, {}))
    monkeypatch.setattr(gather.as_user, "unprivileged_account", lambda: ME)
    users = [ME.pw_name, "no-such-account", "%no-such-group"]
    return gather.gather(users=users, groups=["root"], tool_names=list(LAYOUTS), personal_shells=True)


def test_the_builder_has_the_shape_of_the_real_facts(real):
    built = hosts.facts("debian12")
    # These are keyed by the host's own names.
    assert shape(real.pop("groups")["root"]) == shape(built.pop("groups")["debug"])
    for name, tool in built["tools"].items():
        lookups = real["tools"][name].pop("by_user"), tool.pop("by_user")
        assert set(lookups[0].get(ME.pw_name, ())) <= set(lookups[1].get("ann", ()))
    real.update(libraries={}, cuda=None, slurm=None, shells={}, command=None, health_timer=None)
    assert shape(real) == shape(built)
    assert shape(real["tools"]["nsys"]["copies"][0]) == shape(hosts.copy("2025.3.2"))
    assert shape(gpu.parse_smi("0000:01:00.0, 535.54, T4")[1][0]) == shape(hosts.card())


def test_a_copy_is_described_and_unknown_names_are_kept_apart(real):
    (copy,) = real["tools"]["nsys"]["copies"]
    assert (copy["version"], copy["build"], copy["package"]) == ("2025.3.2.367", "x64", None)
    assert [user["name"] for user in real["users"]] == [ME.pw_name]
    assert real["unknown_users"] == ["no-such-account", "%no-such-group"]
