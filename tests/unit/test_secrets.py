"""No password or token reaches a message."""

import socket

import pytest

from plugins.module_utils._common.errors import without_secrets
from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.ansible_adapter import downloads
from plugins.plugin_utils._provisioner.engine import package_files
from plugins.plugin_utils._provisioner.settings import schema
from plugins.plugin_utils._provisioner.settings.records import UserFile

PASSWORDS = (
    "hunter2",
    "hunter2/x",
    "x/hunter2",
    "12/hunter2",
    "hunter2/",
    "x@y/hunter2",
    "x?#hunter2",
    "x hunter2",
)


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_goes_whatever_it_holds(password):
    said = f"Unsupported proxy syntax in 'http://ann:{password}@proxy.example:3128' for https://a.example/x"
    assert without_secrets(said) == said.replace(f"ann:{password}@", "")


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_refused_proxy_setting_does_not_repeat_its_password(password):
    with pytest.raises(schema.BadSettings) as refusal:
        schema.load({"profiling_proxy": [f"http://ann:{password}@proxy.example"]})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (
            "https://a.example/x.deb?token=a&sig=b.c/d cannot be read",
            "https://a.example/x.deb cannot be read",
        ),
        (
            "['https://token@a.example/?a', 'https://b.example?b'].",
            "['https://a.example/', 'https://b.example'].",
        ),
        ("https://a.example:8443/results/@group/x", None),
        ("https://a.example/x@1.0 and http://[::1]:80/y, says ann@lab. Why?", None),
        ("http://a.example:80 refused ann@lab", None),
    ],
)
def test_a_query_goes_and_the_rest_stays(said, shown):
    assert without_secrets(said) == (shown or said)


@pytest.mark.parametrize("query", ["token=hunter2", "token=hunter2\x7f", "token=hunter2é"])
def test_a_failed_download_does_not_repeat_its_token(query, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf, pytest.raises(Stop) as stop:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/nsys.deb"
        package_files.checked(UserFile(f"{url}?{query}", "0" * 64), downloads)
    [finding] = stop.value.findings
    assert (finding.evidence.startswith(f"{url} cannot be read"), "hunter2" in finding.evidence) == (
        True,
        False,
    )
