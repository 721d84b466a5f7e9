"""Hosts to test the collection on, and a mirror in NVIDIA's layout. See docs/test-bed.md."""

from .bed import Bed
from .host import Host
from .playbook import PlaybookRun, read_inventory, run_playbook

__all__ = ["Bed", "Host", "PlaybookRun", "read_inventory", "run_playbook"]
