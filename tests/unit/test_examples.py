"""The example lab, read by Ansible itself."""

import json
import subprocess
import sys
from pathlib import Path

from plugins.plugin_utils._provisioner.settings import schema
from scripts.generate import ROOT


def test_every_host_of_the_example_lab_has_valid_settings():
    argv = [Path(sys.prefix, "bin/ansible-inventory"), "-i", ROOT / "examples/lab/hosts.ini", "--list"]
    listing = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    loaded = {name: schema.load(own) for name, own in json.loads(listing)["_meta"]["hostvars"].items()}

    assert {settings.users for settings in loaded.values()} == {("%students",)}
    assert [loaded[name].gpu_counters for name in ("desk1", "node1")] == ["everyone", "unchanged"]
    assert list(loaded["orin1"].acknowledged) == ["tegra_needs_root"]
