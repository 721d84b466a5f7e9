"""Provide ``TypedDict`` and ``Literal`` on hosts older than Python 3.8, so that our files load there."""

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
