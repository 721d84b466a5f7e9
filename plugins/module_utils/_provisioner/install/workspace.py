"""Prepare apt, dnf, zypper or the archive installer for one module call, in a temporary folder."""

import contextlib
from typing import Any, Dict, Iterator, Type

from ..._common.errors import Failure
from ..changes import host_lock
from ..packages import dpkg_repair, scratch
from ..packages.apt import Apt
from ..packages.archive import Archive
from ..packages.dnf import Dnf
from ..packages.manager import Access, Manager, Source
from ..packages.unpacked_packages import UnpackedPackages
from ..packages.zypper import Zypper
from ..readers.system import package_manager
from . import bundle

BACK_ENDS: Dict[str, Type[Manager]] = {"apt": Apt, "dnf": Dnf, "zypper": Zypper}
PACKAGE_SUFFIXES = (".deb", ".rpm")


@contextlib.contextmanager
def opened(params: Dict[str, Any]) -> Iterator[Manager]:
    """Yield the manager for a module's ``source`` and ``access`` options, with the source's indexes read."""
    source, access = Source(**params["source"]), Access(**params["access"])
    if access.run_id and not access.run_id.isalnum():
        raise Failure("access.run_id may hold only letters and digits")
    access.use_proxy()
    back_end = _back_end(source)
    if not source.install_dir:
        host_lock.wait_for_package_lock(access.lock_timeout)
        dpkg_repair.refuse_others_unfinished()
        scratch.refuse_full_disk()
    with scratch.folder(runs_programs=back_end is Archive, run_id=access.run_id) as folder:
        if source.kind == "bundle":
            source = source._replace(files=bundle.unpack(source.files[0], folder / "bundle"))
        manager = back_end(source, access, folder)
        try:
            manager.refresh()
            yield manager
        finally:
            if manager.indexes:
                scratch.cache_indexes(manager.indexes, folder)


def _back_end(source: Source) -> Type[Manager]:
    name = package_manager()
    unpacks = bool(source.install_dir) or name not in BACK_ENDS
    if source.kind == "files" and (
        unpacks or not any(path.endswith(PACKAGE_SUFFIXES) for path in source.files)
    ):
        return Archive
    if name and unpacks and source.kind == "repository":
        return UnpackedPackages
    if unpacks:
        raise Failure("packages are installed only with apt, dnf 4 and zypper")
    return BACK_ENDS[str(name)]
