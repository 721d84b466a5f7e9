"""``TypedDict`` and ``Literal`` came with Python 3.8. On older hosts they need only let the files load."""

import collections
import sys

if sys.version_info >= (3, 8):
    from typing import Literal, TypedDict
else:
    Literal = collections.defaultdict(lambda: str)

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):
            pass


__all__ = ["Literal", "TypedDict"]
