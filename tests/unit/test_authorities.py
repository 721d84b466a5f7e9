"""A private authority joins those that the host trusts. The certificates here are stand-ins."""

import pytest

from plugins.module_utils._provisioner.packages import ca_certificates
from plugins.module_utils._provisioner.packages.manager import Access


def certificate(name):
    return f"-----BEGIN CERTIFICATE-----\n{name}\n-----END CERTIFICATE-----\n"


@pytest.mark.parametrize(
    ("files", "configured", "expected"),
    [
        pytest.param({"cert.pem": "a"}, None, ["a"], id="OpenSSL's file"),
        pytest.param(
            {"certs/0123abcd.0": "a", "certs/localhost.crt": "b"}, None, ["a"], id="only its folder"
        ),
        pytest.param({"system.crt": "a"}, None, ["a"], id="a Python with its own OpenSSL"),
        pytest.param(
            {"cert.pem": "a", "certs/0123abcd.0": "a", "system.crt": "b"}, None, ["a", "b"], id="all"
        ),
        pytest.param({"system.crt": "a", "site.crt": "b"}, "site.crt", ["b"], id="the package manager's own"),
    ],
)
def test_the_bundle_keeps_the_hosts_authorities(tree, monkeypatch, files, configured, expected):
    root = tree({path: certificate(name) for path, name in files.items()})
    monkeypatch.setenv("SSL_CERT_FILE", str(root / "cert.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(root / "certs"))
    monkeypatch.setattr(ca_certificates, "SYSTEM_BUNDLES", [str(root / "system.crt")])

    bundle = Access(ca_certificate=certificate("private")).ca_bundle(
        root, configured and str(root / configured)
    )

    assert bundle.read_text() == "".join(map(certificate, [*expected, "private"]))
