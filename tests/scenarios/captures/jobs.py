"""Run a job's line as ann on the cluster, and read what it has left."""

import json
import shlex
from subprocess import CompletedProcess

from tests.bed import Host
from tests.nsys_crashes import retry_our_capture

CAPTURE = "gpulab-profiling capture --name run"


def in_job(host: Host, line: str) -> CompletedProcess[str]:
    """Run the line in a new folder ~/job. A job that hangs fails its test."""
    whole = f"rm -rf job; mkdir job; cd job; timeout -k 5 600 bash -c {shlex.quote(line)}"
    done = retry_our_capture(host, lambda: host.run(whole, "ann", check=False))
    print(done.stdout, done.stderr)
    return done


def stored_in(host: Host, name: str = "run") -> dict:
    return json.loads(host.run(f"cat job/{name}.json", "ann").stdout)


def seen_by(host: Host) -> list[dict]:
    """What each rank of rank.py has noted."""
    lines = host.run("for file in job/seen.*; do cat $file; echo; done", "ann").stdout.splitlines()
    return [json.loads(line) for line in lines]
