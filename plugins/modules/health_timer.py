#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: health_timer
short_description: Have systemd check the host every hour, and write metrics (internal)
version_added: 0.1.0
description:
  - Writes, enables and starts C(gpulab-profiling-health.timer), and records it in the host's ledger.
  - The timer has C(gpulab-profiling) try the profilers as a user, and write the result for Prometheus.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
options:
  user:
    description: The account that tries the tools.
    type: str
    required: true
  folder:
    description: The folder of node_exporter's textfile collector.
    type: path
    required: true
  live:
    description: Whether to start the timer as well. In a chroot, a running systemd is the builder's.
    type: bool
    default: true
  check_now:
    description: Whether to start a check at once, without waiting for its end.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Check every hour as ann
  gpulab.profiling.health_timer:
    user: ann
    folder: /var/lib/prometheus/node-exporter
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import Changes, changing
from ..module_utils._provisioner.readers import health_timer
from ..module_utils._provisioner.readers.health_timer import NAME, systemctl
from ..module_utils._provisioner.state.ledger import Entry
from ..module_utils._provisioner.state.store import remove_file


def move_metrics_file(changes: Changes, file: Path) -> None:
    """Record where the metrics go, and delete the file in an earlier folder, which would still be scraped."""
    earlier = next((entry["after"] for entry in changes.ledger.entries("timer")), None)
    if earlier != str(file) and changes.announce("metrics", f"{earlier or ''}\n", f"{file}\n"):
        if earlier:
            remove_file(Path(earlier))
        changes.ledger.record(Entry("timer", NAME, None, str(file)))
    if not changes.check_mode:
        changes.ledger.make_folders(file.parent)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "user": {"type": "str", "required": True},
            "folder": {"type": "path", "required": True},
            "live": {"type": "bool", "default": True},
            "check_now": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    folder, is_live = module.params["folder"], module.params["live"] and health_timer.systemd_is_running()
    with changing(module) as changes:
        move_metrics_file(changes, Path(folder, health_timer.METRICS_FILE))
        for path, text in health_timer.units(module.params["user"], folder).items():
            changes.write_file(Path(path), text.encode())
        changes.write_link(Path(health_timer.ENABLED), health_timer.TIMER)
        is_stale = changes.result()["changed"] or not health_timer.is_running()
        if is_live and is_stale and changes.announce(f"{NAME}.timer", "", "started\n"):
            systemctl("daemon-reload")
            systemctl("restart", f"{NAME}.timer")
        if is_live and module.params["check_now"] and not module.check_mode:
            systemctl("restart", "--no-block", f"{NAME}.service")
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
