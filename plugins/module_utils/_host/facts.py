"""Put the readers' answers together. Nothing here judges them."""

import os
from typing import Any, Dict, Optional, Sequence

from .. import _as_user
from .._errors import Failure
from .._state import proofs
from .._state.ledger import Ledger
from . import accounts, gpu, kernel, nsys, platform_kind, system, tegra


def gather(
    user_names: Sequence[str], login_user: Optional[str], group_names: Sequence[str]
) -> Dict[str, Any]:
    host = system.system()
    users, unknown = accounts.resolve(user_names or [accounts.calling_user(login_user)])
    # Root's success says nothing of other people's, so with only root, nobody stands in for them.
    ordinary = [user for user in users if user.pw_uid != 0] or [_as_user.unprivileged_account()]
    with_root = ordinary + [user for user in users if user.pw_uid == 0]
    return {
        "system": host,
        "distribution": system.distribution(),
        "platform": platform_kind.describe(host["userland"]["arch"], os.uname().release),
        "loaders": system.loaders(),
        **gpu.describe(),
        "kernel": kernel.describe(),
        "tegra": tegra.describe(),
        "users": accounts.describe_users(users),
        "unknown_users": unknown,
        "prover": accounts.describe_users(ordinary[:1])[0],
        "groups": {name: accounts.describe_group(name) for name in group_names},
        "tools": {"nsys": nsys.describe(with_root, host["package_manager"])},
        "ledger": _ledger(),
        "proofs": proofs.kept(),
    }


def _ledger() -> Dict[str, Any]:
    try:
        entries = Ledger().entries()
    except (Failure, OSError) as error:
        return {"entries": None, "error": str(error)}
    return {"entries": len(entries), "error": None}
