"""A mirror and the hosts that use it, from start to removal."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Literal

from . import caches, chroot, container, emulation, fresh, vm
from .cleanup import run_at_end, scratch_folder
from .distributions import use_debian_excerpt
from .host import Host
from .images import PODMAN
from .kinds import KINDS
from .mirror import MIRROR_NAME, Mirror, file_entry, installer
from .network import Network
from .proxy import Proxy
from .shell import run

Connection = Literal["host", "none", "proxy"]

# Debian's arm64 injection library cannot find this one beside it, and then no profiled program starts.
ARM_ALLOCATOR = (
    "/opt/nvidia/nsight-systems-cli/2023.4.4/target-linux-sbsa-armv8/libToolsInjectionMemoryAllocator.so"
)


class Bed(ExitStack):
    """A context manager that shares nothing with other beds but the cache."""

    def __init__(self, caches_bytecode: bool = True) -> None:
        super().__init__()
        self._caches_bytecode = caches_bytecode

    def __enter__(self) -> "Bed":
        self._folder = self.enter_context(scratch_folder())
        self.mirror = self.enter_context(Mirror(self._folder / "mirror"))
        self.network = self.enter_context(Network(self._folder / "network.log"))
        self.network.admit(self.mirror.port)
        return self

    @functools.cached_property
    def proxy(self) -> Proxy:
        return self.enter_context(Proxy(self.mirror, self._folder / "proxy.socket"))

    def start(
        self,
        kind: str,
        name: str | None = None,
        *,
        perf_events: bool = True,
        network: Connection = "host",
        podman_options: Sequence[str] = (),
    ) -> Host:
        """Start a host. Without `perf_events`, a container gets podman's default seccomp profile.

        The network "host" is the one that the bed's hosts share. A kind that is isolated never joins it.
        """
        if network != "host" and kind in ("vm", "chroot", "fresh"):
            raise ValueError(f"{kind} cannot be cut off from the network")
        name = name or kind
        if kind == "arm64":
            self.enter_context(emulation.arm64())
        image = self._prepare(kind)
        folder = self._host_folder(name)
        options = container.ALLOW_PERF_EVENTS if perf_events else ()
        options += (*KINDS[kind].podman_options, *podman_options)
        options += caches.container_options() if self._caches_bytecode else ()
        match kind:
            case "vm":
                return self._add_vm(name, vm.bootable(image), folder)
            case "chroot":
                return self._add(chroot.start(name, image, folder, self.network), self._mirror_by_name)
            case "fresh":
                options += (self.network.podman_option,)
                return self._add(fresh.start(name, image, folder, options), self.mirror.url)
        url, boot = self.mirror.url, KINDS[kind].boot_script
        if network == "proxy":
            url, boot = self.proxy.mirror_url, boot + self.proxy.container_boot
            options += self.proxy.container_options
        options += (f"--env=MIRROR={url}",)
        joined = self.network if network == "host" and not KINDS[kind].is_isolated else None
        host = self._add(container.start(name, image, folder, options, boot, joined), url)
        if KINDS[kind].has_excerpt:
            use_debian_excerpt(self.mirror, host)
        if kind == "arm64":
            host.variables["ansible_user"] = "root"
            host.run(f"ln -s {ARM_ALLOCATOR} /usr/lib/")
        if kind == "driveos":  # No repository serves it, so its owner lists a file.
            own = installer("deb", "2024.5.4", tegra_target="target-linux-tegra-armv8")
            host.variables["profiling_files"] = [file_entry(own)]
        return host

    def start_all(self, *kinds: str) -> list[Host]:
        with ThreadPoolExecutor(max_workers=3) as pool:
            return list(pool.map(self.start, kinds))

    def copies(self, original: Host, count: int, prefix: str = "copy") -> list[Host]:
        """Start containers with the files and the settings that one has now."""
        image = f"localhost/gpulab-bed/{original.container}"
        run(*PODMAN, "commit", original.container, image)
        self.enter_context(run_at_end(*PODMAN, "rmi", "--force", image))
        hosts = []
        for name in (f"{prefix}{number}" for number in range(count)):
            options = container.ALLOW_PERF_EVENTS
            starting = container.start(name, image, self._host_folder(name), options, "", self.network)
            hosts.append(self.enter_context(starting))
            hosts[-1].variables = original.variables | hosts[-1].variables
        return hosts

    def boot(self, node_image: chroot.Chroot, name: str = "vm") -> Host:
        """Start a VM from a copy of a chroot's tree as it is now."""
        folder = self._host_folder(name)
        vm.make_bootable(folder, node_image.tree)
        return self._add_vm(name, folder, folder)

    def _add_vm(self, name: str, boot_files: Path, folder: Path) -> Host:
        return self._add(vm.start(name, boot_files, folder), self._mirror_by_name)

    @property
    def _mirror_by_name(self) -> str:
        """One address that works in a chroot and in the VM that it becomes."""
        return f"http://{MIRROR_NAME}:{self.mirror.port}"

    def _add(self, starting: AbstractContextManager[Host], mirror_url: str) -> Host:
        host = self.enter_context(starting)
        host.variables |= self.mirror.settings(mirror_url)
        return host

    def _host_folder(self, name: str) -> Path:
        folder = self._folder / "hosts" / name
        folder.mkdir(parents=True)
        return folder

    def _prepare(self, kind: str) -> str:
        """Stock the mirror while the image builds."""
        with ThreadPoolExecutor() as pool:
            image = pool.submit(KINDS[kind].image)
            list(pool.map(self.mirror.stock, KINDS[kind].repositories))
            return image.result()
