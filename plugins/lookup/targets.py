# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: targets
author: gpulab.profiling maintainers (!UNKNOWN)
short_description: The host pattern for the collection's playbooks
version_added: 0.1.0
description:
  - Gives C(profiling_hosts), or C(localhost) when no inventory was named and the default one is absent.
  - Fails when a named inventory is missing or empty, and when the pattern names no host or group of it.
options:
  _terms:
    description:
      - With V(assessed_first), a host that an earlier play of this run has examined comes first.
      - Ansible skips a C(run_once) task for all hosts if it skips it for the first.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Work on the same hosts as set-up does
  hosts: "{{ lookup('gpulab.profiling.targets') }}"
  roles:
    - gpulab.profiling.kernel
"""

RETURN = r"""
_raw:
  description: Host patterns.
  type: list
  elements: str
"""

import sys
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._provisioner.ansible_adapter import inventory
from ..plugin_utils._provisioner.ansible_adapter.variables import states_of, with_settings_expanded
from ..plugin_utils._provisioner.settings import schema


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any], **kwargs: Any) -> list[str]:
        sources = list(variables["ansible_inventory_sources"])
        default, origin = constants.config.get_config_value_and_origin("DEFAULT_HOST_LIST")
        # -i may name the default inventory, which nothing else then shows.
        on_command_line = any(argument.endswith(tuple(default)) for argument in sys.argv)
        named = origin != "default" or sources != list(default) or on_command_line
        try:
            own = {"profiling_hosts": variables.get("profiling_hosts")}
            expanded, secret = with_settings_expanded(own, self._templar.template)
            wanted = ",".join(schema.load_one("profiling_hosts", expanded, secret))
            groups, limit = variables["groups"], variables.get("ansible_limit")
            pattern = inventory.pattern_for(wanted, groups, sources, named=named, limit=limit)
        except ValueError as error:
            raise AnsibleError(f"{error} Nothing was changed.") from None
        if "assessed_first" in terms and "hostvars" in variables:
            for name, _state in states_of(variables, groups["all"]):
                if name in inventory.matching_hosts(pattern, groups):
                    return inventory.starting_with(name, pattern)
        return [pattern]
