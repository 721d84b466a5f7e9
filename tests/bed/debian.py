"""Debian's archive, at the address that this machine's own apt uses."""

import functools
import os
import platform
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .shell import BedError, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@functools.cache
def archive_url() -> str:
    codename = platform.freedesktop_os_release().get("VERSION_CODENAME")
    targets = run("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    urls = [line.split()[-1] for line in targets.splitlines() if line.startswith(f"{codename} ")]
    # Other vendors name their suites after Debian's too.
    for url in sorted(urls, key=lambda url: not url.endswith("/debian/")):
        if url.startswith("mirror+file:"):  # Debian's cloud images keep the address in a list.
            return Path(url.removeprefix("mirror+file:")).read_text().split()[0].rstrip("/")
        if url.startswith("http"):
            return url.rstrip("/")
    raise BedError(f"this machine's apt sources name no archive for {codename}")


def download(folder: Path, suite: str, architectures: Iterable[str], packages: Iterable[str]) -> None:
    """Fetch and verify packages (`name:arch`), leaving this machine's apt state alone."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for needed in ("etc/apt/apt.conf.d", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
            (root / needed).mkdir(parents=True)
        (root / "etc/apt/sources.list").write_text(
            f"deb [signed-by={KEYRING}] {archive_url()} {suite} main non-free\n"
        )
        (root / "apt.conf").write_text(
            f'Dir "{root}"; Dir::State::status "/dev/null"; Acquire::Languages "none"; Acquire::Retries "3";'
            f'APT::Architectures "{",".join(architectures)}"; APT::Sandbox::User "root";\n'
        )
        environment = os.environ | {"APT_CONFIG": str(root / "apt.conf")}
        run("apt-get", "update", "--error-on=any", env=environment)
        run("apt-get", "download", *packages, env=environment, cwd=folder)
