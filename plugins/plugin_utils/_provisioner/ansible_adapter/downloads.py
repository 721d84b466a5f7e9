"""Fetch a file to the controller, once a run however many hosts need it."""

from __future__ import annotations

import fcntl
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ....module_utils._common.errors import without_credentials
from ....module_utils._provisioner.packages.manager import Access
from ..settings.records import UserFile
from . import progress
from .variables import run_folder

DOWNLOAD_SECONDS = 60  # of silence


def fetch_once(key: str, name: str, fetch: Callable[[Path], None]) -> Path:
    """Return the file that is cached under ``key``. If it is absent, call ``fetch`` to write it.

    Other hosts' processes wait meanwhile. If one host's ``fetch`` fails, the next host tries its own.
    """
    folder = run_folder(key)
    path, partial = folder / name, folder / "partial"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            fetch(partial)
            partial.rename(path)
    return path


def download(file: UserFile, ca_certificate: str | None) -> Path:
    from ansible.module_utils.urls import open_url  # slow to import, and seldom needed

    def fetch(target: Path) -> None:
        url, ca_bundle = urlsplit(file.src), Access(ca_certificate=ca_certificate).ca_bundle(target.parent)
        response = open_url(
            without_credentials(file.src),
            timeout=DOWNLOAD_SECONDS,
            url_username=url.username and unquote(url.username),
            url_password=url.password and unquote(url.password),
            force_basic_auth=bool(url.username),
            unredirected_headers=["Authorization"],
            ca_path=ca_bundle and str(ca_bundle),
            decompress=False,
        )
        size = response.headers.get("Content-Length", "")
        of_all = f" of {int(size) // 10**6}" if size.isdigit() else ""

        def so_far() -> str:
            return f"Downloading {file.name}: {target.stat().st_size // 10**6}{of_all} MB"

        with response, target.open("wb") as saved, progress.shown(so_far):
            shutil.copyfileobj(response, saved)

    return fetch_once(file.sha256, file.name, fetch)
