"""PyTorch for the CPU on an old and a new Python, and the launchers that go with it."""

from pathlib import Path

from tests.bed import conda
from tests.bed.cache import cached
from tests.bed.shell import run

OLD_PYTHON, NEW_PYTHON = "3.10", "3.13"


def folders() -> dict[str, Path]:
    """Return the folders to mount, by their names below /opt."""
    pythons = {f"python{version}": _pytorch(version) for version in (OLD_PYTHON, NEW_PYTHON)}
    launchers = cached("python-launchers", _install_launchers, pythons[f"python{OLD_PYTHON}"])
    return {**pythons, "launchers": launchers}


def _pytorch(version: str) -> Path:
    build = f"cpu_generic_py{version.replace('.', '')}*"
    folder = conda.environment(f"pytorch-{version}", f"pytorch * {build}", f"/opt/python{version}")
    _compile(folder, "torch.distributed.run")
    return folder


def _compile(pytorch: Path, modules: str, path: Path | str = "") -> None:
    """Import here once, since the host cannot write bytecode to its mounts."""
    python = ("env", "-u", "PYTHONDONTWRITEBYTECODE", f"PYTHONPATH={path}", pytorch / "bin/python")
    run("env", "DS_ACCELERATOR=cpu", *python, "-c", f"import {modules}")


def _install_launchers(folder: Path, pytorch: Path) -> None:
    """They go beside conda's PyTorch, since pip would fetch the build for CUDA."""
    run(pytorch / "bin/python", "-m", "venv", "--system-site-packages", folder / "pip")
    pip = ("env", "DS_ACCELERATOR=cpu", folder / "pip/bin/python", "-m", "pip", "install", "--target", folder)
    run(*pip, "--no-deps", "--no-build-isolation", "accelerate", "deepspeed", "uv")
    needed = (
        "einops hjson huggingface-hub msgpack ninja numpy packaging psutil py-cpuinfo pydantic safetensors"
    )
    run(*pip, *needed.split())
    _compile(pytorch, "accelerate.commands.launch, deepspeed.launcher.runner", folder)
