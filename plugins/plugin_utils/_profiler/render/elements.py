"""Build HTML and SVG from elements. Hosts have no Jinja, and elements escape every name from a report."""

from __future__ import annotations

from xml.etree.ElementTree import Element


def tag(kind: str, *content: str | Element, **attributes: str) -> Element:
    """Build an element. Its text comes before its children, and ``class_`` stands for ``class``."""
    element = Element(kind, {key.strip("_").replace("_", "-"): value for key, value in attributes.items()})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element
