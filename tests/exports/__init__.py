"""Exports of nsys for the tests: real recordings of CPU programs, and stand-ins for GPU ones."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).parent
PROGRAMS = FOLDER / "programs"


def recording(name, folder):
    """Unpack what the real nsys recorded, and return the export's path."""
    path = folder / f"{name}.sqlite"
    path.write_bytes(lzma.decompress((FOLDER / f"{name}.sqlite.xz").read_bytes()))
    return path


def change(export, script):
    with closing(sqlite3.connect(export)) as database:
        database.executescript(script)
    return export
