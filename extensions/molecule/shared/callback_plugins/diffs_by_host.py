"""Keeps each host's diffs of check mode in a file. On the screen, those of a loop interleave."""

import os
from pathlib import Path

from ansible import context
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "diffs_by_host"

    def v2_on_file_diff(self, result):
        if context.CLIARGS["check"] and result._result.get("changed") and result._result.get("diff"):
            path = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "bed", f"{result._host.name}.diff")
            with path.open("a") as file:
                file.write(self._get_diff(result._result["diff"]))
