"""Check JSON data, such as a host's saved facts, against its TypedDict, and give absent fields an empty
value. That is how files from an earlier release, which lack the newer fields, can still be read.
"""

from __future__ import annotations

from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_ABSENT = object()


def completed(value: object, shape: type[T], name: str = "it") -> T:
    """Return the value with its absent fields empty. Raises ValueError for a wrong or a required one."""
    return cast(T, _completed(value, shape, name))


def _completed(value: Any, shape: Any, name: str) -> Any:
    kind, inner = get_origin(shape) or shape, get_args(shape)
    if kind is Union:  # only ever Optional
        return None if value is None or value is _ABSENT else _completed(value, inner[0], name)
    is_typed_dict = hasattr(shape, "__total__")
    kind = dict if is_typed_dict else kind if isinstance(kind, type) else str  # what is left is a Literal
    if value is _ABSENT and kind not in (dict, list, bool):
        raise ValueError(f"{name} is missing")
    value = kind() if value is _ABSENT else value
    if not issubclass(type(value), kind):
        raise ValueError(f"{name} is no {kind.__name__}")
    if is_typed_dict:
        fields = {key: hint for key, hint in get_type_hints(shape).items() if shape.__total__ or key in value}
        return {
            **value,
            **{key: _completed(value.get(key, _ABSENT), fields[key], f"{name}.{key}") for key in fields},
        }
    if kind is dict:
        return {key: _completed(item, inner[1], f"{name}.{key}") for key, item in value.items()}
    return [_completed(item, inner[0], name) for item in value] if kind is list else value
