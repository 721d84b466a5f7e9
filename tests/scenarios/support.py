"""Ways to run the collection that many scenarios need."""

import base64
import json
import re
import shutil
import tempfile
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from tests.bed import Host, PlaybookRun, run_playbook
from tests.nsys_crashes import retry_our_capture

DEVTOOLS = "devtools/repos/ubuntu2204/amd64"
DOCTOR = "gpulab.profiling.doctor"
TRAIN = Path(__file__).with_name("train.py")


def set_up(host: Host, *, fails: bool = False, **settings: object) -> dict:
    """Run set-up with settings named without their prefix, and return the host's entry in the report."""
    run = run_playbook(host, extra_vars={f"profiling_{name}": value for name, value in settings.items()})
    assert (run.exit_code != 0) == fails
    return run.report["hosts"][host.name]


def remove(*hosts: Host, args: tuple[str, ...] = ()) -> str:
    """Run removal, which must succeed, and return its summary."""
    run = run_playbook(*hosts, playbook="gpulab.profiling.remove", args=args)
    assert run.exit_code == 0
    return re.search(r"(?ms)^Removal: .*?(?=^ok: |^TASK|^PLAY)", run.output).group().strip()


def entries_of(*hosts: Host, **options: object) -> dict[str, dict]:
    """Run a playbook on several hosts, whatever its exit code, and return the report's entries."""
    return run_playbook(*hosts, **options).report["hosts"]


def examine(host: Host, **settings: object) -> dict:
    """The same for the doctor, whatever its exit code."""
    variables = {f"profiling_{name}": value for name, value in settings.items()}
    return run_playbook(host, playbook=DOCTOR, extra_vars=variables).report["hosts"][host.name]


class Captured(NamedTuple):
    run: PlaybookRun
    report: Path
    summary: dict
    log: str


def run_capture(host: Host, reports: Path, **settings: object) -> PlaybookRun:
    variables = {f"profiling_capture_{name}": value for name, value in settings.items()}
    variables["profiling_report_dir"] = str(reports)
    return run_playbook(host, playbook="gpulab.profiling.capture", extra_vars=variables)


def capture_on(host: Host, reports: Path, **settings: object) -> Captured:
    def capture() -> PlaybookRun:
        shutil.rmtree(reports / "captures", ignore_errors=True)
        return run_capture(host, reports, **settings)

    run = retry_our_capture(host, capture, lambda run: run.output)
    assert run.exit_code == 0
    [file] = reports.glob(f"captures/{host.name}/*.json")
    summary = json.loads(file.read_text())
    return Captured(run, file.with_name(summary["report"]), summary, file.with_suffix(".log").read_text())


def capture_in_shell(
    host: Host, words: str, before: str = "", read: str = "run.json"
) -> tuple[CompletedProcess[str], dict | None]:
    """Run `gpulab-profiling capture` as ann, in a new folder ~/job. Return the run and its JSON file."""
    line = f"rm -rf job; mkdir job; cd job; {before} gpulab-profiling capture --name run {words}"
    done = retry_our_capture(host, lambda: host.run(line, "ann", check=False))
    print(done.stdout, done.stderr)
    return done, json.loads(host.run(f"cat job/{read} || echo null", "ann").stdout)


def left_by_captures(host: Host) -> str:
    names = " -o ".join(f"-name '{name}'" for name in ("*gpulab*", "*.qdstrm", "quadd*", "injection_*"))
    processes = (
        "grep -lsE 'nsy[s]|(oute|keepe|inne)[r].sh|train[.]py|gpulab-profilin[g]' /proc/[0-9]*/cmdline"
    )
    return host.run(f"find /tmp /home -maxdepth 4 {names}; {processes}", check=False).stdout


def run_play(*hosts: Host, play: dict, **options: object) -> PlaybookRun:
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as playbook:
        json.dump([{"hosts": "all", "become": True, "gather_facts": False, **play}], playbook)
        playbook.flush()
        return run_playbook(*hosts, playbook=playbook.name, **options)


def value_after(host: Host, expression: str, play: dict, **options: object):
    """The value of a Jinja expression at the end of a play."""
    show = {"ansible.builtin.debug": {"msg": f"value={{{{ {expression} | to_json | b64encode }}}}"}}
    output = run_play(host, play={**play, "post_tasks": [show]}, **options).output
    return json.loads(base64.b64decode(re.findall(r"value=([\w+/=]+)", output)[-1]))


def call(host: Host, module: str, *, check_mode: bool = False, **arguments: object) -> dict:
    """Run one of our modules and return its result."""
    task = {f"gpulab.profiling.{module}": arguments, "register": "result", "ignore_errors": True}
    return value_after(host, "result", {"check_mode": check_mode, "tasks": [task]})


def modules_run(verbose_output: str) -> list[str]:
    """The modules that ran on a host, sent or from its installed copy, from a run with -vvv."""
    return re.findall(r"Using (?:module file \S+/|the installed copy of )(\w+)", verbose_output)


def enrolment(count: int) -> str:
    """A script that adds the students s5001 and so on, each with a home and as a member of `students`."""
    return f"""
        seq 5001 {5000 + count} | sed 's|.*|s&:*:&:100::/home/s&:/bin/bash|' >>/etc/passwd
        echo "students:x:4000:$(seq -f s%g -s, 5001 {5000 + count})" >>/etc/group
        python3 -c 'import os, pwd
for one in pwd.getpwall()[-{count}:]: os.mkdir(one.pw_dir); os.chown(one.pw_dir, one.pw_uid, 100)'
    """


def release_of(host: Host) -> str:
    """What an ordinary user gets."""
    return re.search(r"20\d\d\.\d+\.\d+", host.run("nsys --version", "ann").stdout).group()
