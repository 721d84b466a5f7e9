"""Let Ansible give its password to sudo-rs, the ``sudo`` of Ubuntu since 25.10.

sudo-rs shows the prompt that it is asked for as ``[sudo: PROMPT] Password:``. Up to 2.20, ansible-core looks
for PROMPT at the start of a line, and waits in vain. A become plugin of ours would have to be named in each
task, where it would override the method that a site has chosen.
"""

from __future__ import annotations

from typing import Any


def accept_sudo_rs_prompt(connection: Any) -> None:
    """Change this task's connection alone. The prompt must still hold the task's random key."""
    plugin = connection.become
    if plugin and plugin.name == "sudo":
        is_prompt = plugin.check_password_prompt
        plugin.check_password_prompt = lambda output: is_prompt(output.replace(b"[sudo: ", b""))
