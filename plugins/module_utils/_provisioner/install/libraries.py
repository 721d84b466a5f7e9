"""From the name of a shared library that a tool lacks to a package that may be installed."""

import glob
from pathlib import Path
from typing import Dict, List, Optional, Sequence, Set

from ..._common import elf
from ..._common.catalog import LAYOUTS
from ..packages.manager import Manager
from ..readers import tools
from ..readers.libraries import DRIVER_LIBRARY
from ..types.packages import Holder
from . import transaction

NO_HOLDER = "the package manager knows no package that holds it"


def find(manager: Manager, libraries: Sequence[str]) -> Dict[str, Holder]:
    """Each library's ``package``, and the ``refusal`` if that cannot be installed or there is none."""
    holders = manager.holders(libraries) if libraries else {}
    packages = sorted(set(holders.values()))
    refusals: Dict[Optional[str], Optional[str]] = {None: NO_HOLDER}
    if packages and transaction.trial(manager, packages)["refusal"]:
        refusals.update({package: transaction.trial(manager, [package])["refusal"] for package in packages})
    return {
        library: {"package": holders.get(library), "refusal": refusals.get(holders.get(library))}
        for library in libraries
    }


def lacking_in(tree: Path) -> List[str]:
    """What the tools in a tree of unpacked packages need, and the tree does not hold."""
    held = {path.name: str(path) for path in tree.rglob("*.so*")}
    waiting = [
        program
        for layout in LAYOUTS.values()
        for place in layout.places
        for path in glob.glob(glob.escape(str(tree)) + place)
        for program in tools.programs_of(layout, path, with_helper=True)
    ]
    needed: Set[str] = set()
    while waiting:
        new = set(elf.needed(waiting.pop())) - needed
        needed |= new
        waiting += [held[name] for name in new if name in held and elf.identify(held[name]) == elf.native()]
    return sorted(name for name in needed - set(held) if not DRIVER_LIBRARY.match(name))
