"""`python -m tests.record [NAME ...]`: save what the modules really answer on a Debian 12 container.

The flows' unit tests replay these answers. Record them again when a module's result changes its form.
"""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from tests.bed import Bed, run_playbook
from tests.scenarios.support import modules_run

SAMPLES = Path(__file__).parent / "unit/samples"
RECORDING_PYTHON = '#!/bin/sh\npython3 "$@" | tee -a /run/answers\n'
# In this order on one host: the name of each recording, and its playbook.
RUNS = {"bundle": "bundle", "first-run": "setup", "rerun": "setup", "capture": "capture", "removal": "remove"}


def main() -> None:
    with redirect_stdout(None), Bed() as bed, tempfile.TemporaryDirectory() as folder:
        host = bed.start("debian12")
        host.put("/usr/bin/recording-python", RECORDING_PYTHON, 0o755)
        host.variables |= {
            "ansible_python_interpreter": "/usr/bin/recording-python",
            "profiling_users": "ann",
            "profiling_bundle_dir": folder,
            "profiling_capture_command": "python3 -c 'sum(range(3 * 10**7))'",
        }
        for name, playbook in RUNS.items():
            host.run(": >/run/answers")
            run = run_playbook(host, playbook=f"gpulab.profiling.{playbook}", args=["-vvv"])
            assert run.exit_code == 0
            results = [
                json.loads(line) for line in host.run("grep -o '{.*' /run/answers").stdout.splitlines()
            ]
            calls = [
                {"module": module, "result": {key: result[key] for key in result if key != "invocation"}}
                for module, result in zip(modules_run(run.output), results, strict=True)
            ]
            if name in (sys.argv[1:] or RUNS):
                (SAMPLES / f"debian12-{name}.json").write_text(json.dumps(calls, indent=1) + "\n")


if __name__ == "__main__":
    main()
