"""Every proof, by name."""

from functools import partial
from typing import Any, Callable, Dict

from . import crashes, on_gpu, sampling, without_gpu
from .request import Request

PROOFS: Dict[str, Callable[[Request], Dict[str, Any]]] = {
    "nsys": partial(crashes.outlasting, sampling.capture),
    "nsys_gpu": partial(crashes.outlasting, partial(on_gpu.run, "nsys_gpu")),
    **{name: partial(on_gpu.run, name) for name in on_gpu.TRIALS if name != "nsys_gpu"},
    **{name: partial(without_gpu.gui, name) for name in ("nsys_ui", "ncu_ui", "graphics", "nvvp")},
    "vscode": without_gpu.vscode,
    "remote_target": without_gpu.remote_target,
    "launcher": without_gpu.launcher,
}
NEED_SQLITE = ("nsys", "nsys_gpu")
