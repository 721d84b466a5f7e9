"""Collect the CA certificates that a host trusts, so that a site's private CA adds to them."""

import re
import ssl
from pathlib import Path
from typing import List, Optional

from ..._common.files import read_text

CERTIFICATE = re.compile(r"-+BEGIN [A-Z ]*CERTIFICATE-+.+?-+END [A-Z ]*CERTIFICATE-+", re.DOTALL)
# Of Debian, RHEL and SUSE. A Python with an OpenSSL of its own does not look at these.
SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)
INDEXED_NAME = "[0-9a-f]" * 8 + ".[0-9]*"  # OpenSSL trusts no other file in a folder


def with_private(private: str, configured: Optional[str] = None) -> List[str]:
    """Return the host's certificates and the private one. A ``configured`` bundle replaces the system's."""
    files = [configured] if configured else _system_files()
    return list(dict.fromkeys(CERTIFICATE.findall("\n".join([*map(read_text, files), private]))))


def _system_files() -> List[str]:
    defaults = ssl.get_default_verify_paths()
    indexed = sorted(map(str, Path(defaults.capath).glob(INDEXED_NAME))) if defaults.capath else []
    return [*filter(None, [defaults.cafile]), *indexed, *SYSTEM_BUNDLES]
