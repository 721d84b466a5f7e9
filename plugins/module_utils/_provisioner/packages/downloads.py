"""Download a file from a package source ourselves, where no package manager can be asked to."""

import http.client
import shutil
import tempfile
from pathlib import Path

from ansible.module_utils import urls

from ..._common.errors import SourceUnavailable
from .manager import Access


def fetch(url: str, access: Access, folder: Path) -> Path:
    """Return a new file in the folder. The login goes to this server only, and not after a redirect."""
    user, password = access.login
    ca_bundle = access.ca_bundle(folder)
    with tempfile.NamedTemporaryFile(dir=str(folder), delete=False) as file:
        try:
            with urls.open_url(
                url,
                url_username=user,
                url_password=password,
                force_basic_auth=bool(user),
                unredirected_headers=["Authorization"],
                ca_path=str(ca_bundle) if ca_bundle else None,
                timeout=access.timeout,
                decompress=False,
            ) as response:
                shutil.copyfileobj(response, file)
        except (OSError, ValueError, http.client.HTTPException, urls.ConnectionError) as error:
            raise SourceUnavailable(f"cannot fetch {url}: {error}") from error
    return Path(file.name)
