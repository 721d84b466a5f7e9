"""Download a repository's key on a host whose package manager cannot be asked to."""

import http.client
from pathlib import Path

from ansible.module_utils import urls

from ..._common.errors import SourceUnavailable
from .manager import Access


def fetch(url: str, access: Access, folder: Path) -> bytes:
    user, password = access.login
    ca_bundle = access.ca_bundle(folder)
    try:
        with urls.open_url(
            url,
            url_username=user,
            url_password=password,
            force_basic_auth=bool(user),
            unredirected_headers=["Authorization"],
            ca_path=str(ca_bundle) if ca_bundle else None,
            timeout=access.timeout,
        ) as response:
            return bytes(response.read())
    except (OSError, ValueError, http.client.HTTPException, urls.ConnectionError) as error:
        raise SourceUnavailable(f"cannot fetch {url}: {error}") from error
