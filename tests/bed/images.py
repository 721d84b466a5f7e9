"""Container images: a Debian base from mmdebstrap, and layers that are shell scripts in recipes/."""

import os
import subprocess
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from . import debian
from .cache import digest, locked, timed
from .cleanup import run_at_end
from .shell import AS_ROOT, run

RECIPES = Path(__file__).parent / "recipes"
# crun refuses hybrid cgroups, and podman's default limits can exceed the machine's hard ones.
PODMAN = (*AS_ROOT, "podman", "--runtime=runc")
PODMAN_RUN = (*PODMAN, "run", "--interactive", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096")


def from_registry(name: str) -> str | None:
    """Return the ordinary image of that name if BED_REGISTRY names a registry to pull it from."""
    registry = os.environ.get("BED_REGISTRY")
    return f"{registry}/{name}" if registry else None


def bootstrap(suite: str, packages: tuple[str, ...], arch: str = "amd64") -> str:
    command = (
        *("mmdebstrap", "--variant=apt", f"--architectures={arch}", f"--include={','.join(packages)}"),
        "--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr",
        '--aptopt=Acquire::Languages "none"',
        '--aptopt=Acquire::Retries "3"',
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "locale", "man")),
    )

    def build(image: str) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            tar = Path(scratch, "root.tar")
            run(*AS_ROOT, *command, suite, tar, f"deb {debian.archive_url()} {suite} main")
            run(*PODMAN, "import", f"--arch={arch}", tar, image)

    return _built(f"{suite}-{arch}", digest(command, debian.archive_url()), build)


def layer(parent: str, recipe: str, files: Path | None = None, **variables: str) -> str:
    """Run recipes/<recipe>.sh on an image, with `files` at /mnt and `variables` in its environment."""
    script = (RECIPES / "library.sh").read_text() + (RECIPES / f"{recipe}.sh").read_text()
    options = [f"--env={name}={value}" for name, value in variables.items()]
    if files:
        options.append(f"--volume={files}:/mnt:ro")

    def build(image: str) -> None:
        container = f"bed-build-{uuid.uuid4().hex[:8]}"
        with run_at_end(*PODMAN, "rm", "--force", "--ignore", container):
            run(*PODMAN_RUN, f"--name={container}", "--network=host", *options, parent, "bash", "-ec", script)
            run(*PODMAN, "commit", container, image)

    return _built(recipe, digest(parent, script, options), build)


def _built(name: str, recipe_digest: str, build: Callable[[str], None]) -> str:
    image = f"localhost/gpulab-bed/{name}:{recipe_digest}"
    with locked(f"image-{name}-{recipe_digest}"):
        if subprocess.run([*PODMAN, "image", "exists", image], check=False).returncode:
            with timed(f"image {name}"):
                build(image)
    return image
