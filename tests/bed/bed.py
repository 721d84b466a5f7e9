"""A mirror and the hosts that use it, from start to removal."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from . import container, fresh, vm
from .host import Host
from .kinds import KINDS
from .mirror import Mirror


class Bed(ExitStack):
    """A context manager that shares nothing with other beds but the cache."""

    def __enter__(self) -> "Bed":
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bed-")))
        self.mirror = self.enter_context(Mirror(self._folder / "mirror"))
        return self

    def start(self, kind: str, name: str | None = None, *, perf_events: bool = True) -> Host:
        """Start a host. Without `perf_events`, a container gets podman's default seccomp profile."""
        name = name or kind
        image = self._prepare(kind)
        folder = self._folder / "hosts" / name
        folder.mkdir(parents=True)
        options = container.ALLOW_PERF_EVENTS if perf_events else ()
        if kind == "vm":
            host = self.enter_context(vm.start(name, vm.bootable(image), folder))
            host.variables |= self.mirror.settings(f"http://{vm.GATEWAY}:{self.mirror.port}")
            return host
        start = fresh.start if kind == "fresh" else container.start
        host = self.enter_context(start(name, image, folder, options))
        host.variables |= self.mirror.settings()
        return host

    def start_all(self, *kinds: str) -> list[Host]:
        with ThreadPoolExecutor(max_workers=3) as pool:
            return list(pool.map(self.start, kinds))

    def _prepare(self, kind: str) -> str:
        """Stock the mirror while the image builds."""
        with ThreadPoolExecutor() as pool:
            image = pool.submit(KINDS[kind].image)
            list(pool.map(self.mirror.stock, KINDS[kind].repositories))
            return image.result()
