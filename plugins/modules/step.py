#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: step
short_description: Take one step of set-up or of another playbook (internal)
version_added: 0.1.0
extends_documentation_fragment:
  - gpulab.profiling.common
  - gpulab.profiling.common.step
description:
  - Runs one Python function for the host, which may call the collection's other modules there.
  - Steps hand their findings and their plan on in the fact C(gpulab_profiling_run).
options:
  name:
    description: The step. C(plugins/action/step.py) gives the function behind each name.
    type: str
    required: true
  roles:
    description: For V(assess), the roles to plan for. By default, those that the tags select.
    type: list
    elements: str
    choices: [nsight_systems, tools, kernel, debug_access, loaders, gpu_counters]
  specs:
    description: For V(install), the packages.
    type: list
    elements: str
  libraries:
    description: For V(install), as in M(gpulab.profiling.packages).
    type: list
    elements: str
  source:
    description: For V(install), the label of a package source. By default, the host's repositories or bundle.
    type: str
  architectures:
    description: For V(install), as in M(gpulab.profiling.packages).
    type: dict
"""

EXAMPLES = r"""
- name: Observe a host and decide what its kernel needs
  gpulab.profiling.step:
    name: assess
    roles: [kernel]
"""

RETURN = r""" # """
