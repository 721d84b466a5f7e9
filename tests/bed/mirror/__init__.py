"""A signed mirror on loopback in NVIDIA's layout, whose packages hold the real nsys."""

from .catalog import nsys_packages
from .mirror import Mirror
from .nsys import Nsys
from .package import Package
from .signing import Key

__all__ = ["Key", "Mirror", "Nsys", "Package", "nsys_packages"]
