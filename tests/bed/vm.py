"""A Debian 12 VM with a kernel of its own, under software emulation."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import caches, ssh
from .cache import cached
from .cleanup import run_at_end, scratch_folder
from .host import Host
from .images import PODMAN
from .shell import AS_ROOT, free_port, run, wait_until

BOOT_SECONDS = 900  # An idle machine needs 25 s, and a busy one ten times as long.
PROOF_SECONDS = 900
# After a reset within one qemu process, the kernel can stall for more than ten minutes early in its boot.
EACH_BOOT_ANEW = 'while "$@" -no-reboot; do :; done'
# Emulation is slow at a newer CPU's vector and string instructions, and at the kernel's own hardening.
CPU = "Nehalem"
QUICK_KERNEL = "mitigations=off norandmaps init_on_alloc=0 cryptomgr.notests"
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


class VirtualMachine(Host):
    def reboot(self) -> None:
        before = self.run(BOOT_ID).stdout
        self.run("systemctl reboot", check=False)  # The connection may drop first.
        wait_until(
            lambda: self.run(BOOT_ID, "admin", check=False).stdout not in ("", before),
            f"{self.name} to reboot",
            BOOT_SECONDS,
        )


@contextmanager
def unpacked(image: str) -> Iterator[Path]:
    """Yield a scratch copy of an image's files."""
    with scratch_folder(remove_as_root=True) as tree:
        source = run(*PODMAN, "image", "mount", image).strip()
        try:
            run(*AS_ROOT, "cp", "--archive", f"{source}/.", tree)
        finally:
            run(*PODMAN, "image", "unmount", image)
        run(*AS_ROOT, "chmod", "755", tree)
        # Left by building in a container; with them the tree would pass for one.
        run(*AS_ROOT, "rm", "-f", tree / "run/.containerenv", tree / ".dockerenv")
        yield tree


def make_bootable(folder: Path, tree: Path) -> None:
    """Write a tree's kernel, initrd and root disk into a folder."""
    for name in ("vmlinuz", "initrd.img"):
        run(*AS_ROOT, "install", "--mode=644", tree / name, folder / name)
    (folder / "disk").touch()
    run(*AS_ROOT, "mke2fs", "-q", "-t", "ext4", "-d", tree, folder / "disk", "8G")


def bootable(image: str) -> Path:
    return cached("vm-disk", _from_image, image)


def _from_image(folder: Path, image: str) -> None:
    with unpacked(image) as tree:
        make_bootable(folder, tree)


@contextmanager
def start(name: str, boot_files: Path, folder: Path) -> Iterator[VirtualMachine]:
    port, disk = free_port(), folder / "disk-in-use"
    run("cp", "--sparse=always", boot_files / "disk", disk)
    argv = [
        *("sh", "-c", EACH_BOOT_ANEW, "sh"),
        *("qemu-system-x86_64", "-accel", "tcg", "-cpu", CPU, "-m", "2G"),
        *("-nodefaults", "-display", "none", "-serial", "stdio", "-device", "virtio-rng-pci"),
        *("-kernel", boot_files / "vmlinuz", "-initrd", boot_files / "initrd.img"),
        *("-append", f"root=/dev/vda rw console=ttyS0 quiet {QUICK_KERNEL} systemd.hostname=vm"),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-drive", f"file={caches.as_disk(folder)},format=raw,if=virtio,cache=unsafe"),
        *("-nic", f"user,model=virtio-net-pci,ipv6=off,hostfwd=tcp:127.0.0.1:{port}-:22"),
    ]
    log = folder / "console.log"
    with (
        log.open("w") as console,
        subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=console, stderr=console, start_new_session=True
        ) as qemu,
        run_at_end("kill", "-s", "KILL", "--", f"-{qemu.pid}"),
    ):
        host = VirtualMachine(name, ssh.login_variables(port))
        host.wait_for_login(qemu, log, BOOT_SECONDS)
        host.variables["profiling_proof_timeout"] = PROOF_SECONDS
        host.variables["ansible_timeout"] = 120  # sudo alone can outlast the usual 10 s on a busy machine
        host.run(caches.USE_DISK, stdin=caches.hook_for_disk())
        yield host
