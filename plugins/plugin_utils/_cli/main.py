"""The command line of gpulab-profiling."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from ...module_utils._common.errors import Failure, required
from ...module_utils._profiler.record.job import Job
from ...module_utils._provisioner.readers import host_command
from .._common.findings import Stop
from .._provisioner.engine import saved_facts
from .._provisioner.engine.remote import Remote
from .._provisioner.engine.run import Play, Run
from .._provisioner.flows import doctor
from .._provisioner.model.catalog import TOOLS
from .._provisioner.report.summary import printable
from .._provisioner.rules.diagnosis import error_lines
from .._provisioner.rules.host import Host
from .._provisioner.rules.roles.tools.host_command import SHARED_SETTINGS
from .._provisioner.settings import records, schema, values
from . import answers, capture, metrics, monitor
from .local_host import LocalRemote, caller

WORKS, FAILS, BAD_USE, INTERRUPTED = 0, 1, 2, 130
MOST_LOG_MIB = 8
DESCRIPTION = "Find out what is slow in your program, and whether NVIDIA's profiling tools work for you here."
EXAMPLES = """\
examples:
  gpulab-profiling capture -- python train.py  say what is slow
  gpulab-profiling capture --delay 20 --duration 10 --then-end --name warm -- python train.py
  gpulab-profiling capture --tool ncu --options '--set full' -- ./program
  gpulab-profiling capture -- srun -n 2 python train.py
  gpulab-profiling capture -- podman run --rm IMAGE python train.py
  gpulab-profiling doctor                      try each tool in this shell
  gpulab-profiling doctor --tools nsys,ncu
  gpulab-profiling explain ERR_NVGPUCTRPERM    say what an error means here
  ncu ./program 2>&1 | gpulab-profiling explain
  gpulab-profiling monitor --user ann /var/lib/prometheus/node-exporter/gpulab_profiling.prom
"""
CAPTURE = """\
Run a program under a profiler, in this shell and folder. Write the report, a page and a JSON file, and
say where the time went. Behind srun, mpirun or torchrun each rank gets a report, and behind podman run,
docker run or apptainer exec the program in the container is profiled.
The program runs on after the recording. The exit status is the program's; where that is 0 and the
capture itself failed, it is 125.
"""
CAPTURE_VALUES = ("--duration", "--delay", "--tool", "--options", "--name")
DOCTOR = """\
Run each tool on a small program, with the variables and limits of this shell. Say which copy you get,
whether it works, what you can do, and what to send to your admin. It needs no sudo and changes nothing.
The exit status is 1 if a tool does not work.
"""
EXPLAIN = """\
Say what an error of one of NVIDIA's tools means, and look for its cause on this machine.
The exit status is 1 if the text holds no known error.
"""
MONITOR = """\
Run the doctor as one user in a plain environment, and replace FILE with the answer in Prometheus's format.
It uses no GPU that is busy or drives a display. The exit status is 0 whenever the file was written.
"""
FORMATS: dict[str, Callable[[answers.Answer], str]] = {
    "text": answers.as_text,
    "json": lambda answer: json.dumps(answer, indent=1) + "\n",
    "prometheus": lambda answer: metrics.render(answer, time.time()),
}


def main(arguments: Sequence[str], version: str) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    ours, program = _apart(arguments)
    options, unknown = _parser(version).parse_known_args(ours, argparse.Namespace(program=program))
    if unknown:  # parse_args would show the usage of the whole command
        options.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        status: int = options.action(options)
    except (Failure, OSError) as error:
        sys.stderr.write(printable(f"gpulab-profiling: {error}") + "\n")
        return BAD_USE
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _parser(version: str) -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("gpulab-profiling", None, DESCRIPTION, EXAMPLES, formatter_class=plain)
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    parser.set_defaults(parser=parser, action=lambda _options: parser.exit(BAD_USE, parser.format_help()))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, purpose: str, description: str) -> argparse.ArgumentParser:
        examples = "".join(line for line in EXAMPLES.splitlines(True) if f" {name}" in line or line[0] != " ")
        own = commands.add_parser(
            name, help=purpose, description=description, epilog=examples, formatter_class=plain
        )
        own.set_defaults(parser=own)
        return own

    capturing = command("capture", "profile a program, and say what is slow", CAPTURE)
    capturing.set_defaults(action=_capture)
    capturing.usage = "%(prog)s [options] -- PROGRAM [ARGUMENT ...]"
    for name, placeholder, meaning in (
        ("duration", "SECONDS", "record for so long, or with 0 to the end (default: %(default)s)"),
        ("delay", "SECONDS", "let the program warm up for so long first"),
        ("tool", "TOOL", "nsys, which is the default, or ncu for the details of kernels"),
        ("options", "TEXT", "more options for the profiler, which win over the default ones"),
    ):
        setting = f"profiling_capture_{name}"
        default = schema.CLEAN_DEFAULTS[setting]
        capturing.add_argument(
            f"--{name}", metavar=placeholder, type=_as(setting), default=default, help=meaning
        )
    capturing.add_argument("--name", help="of the files, perhaps with a folder (default: capture-DATE-TIME)")
    capturing.add_argument("--then-end", action="store_true", help="end the program after the recording")
    checking = command("doctor", "try each tool in this shell", DOCTOR)
    checking.set_defaults(action=_doctor)
    checking.add_argument(
        "--tools",
        type=_tools,
        help=f"some of {', '.join(TOOLS)}; by default, those that the admin has set up",
    )
    checking.add_argument("--format", choices=list(FORMATS), default="text")
    checking.add_argument(
        "--quick", action="store_true", help="look at the files and settings, and try no tool"
    )
    checking.add_argument(
        "--save-facts",
        metavar="FILE",
        type=Path,
        help="also save what was seen, to attach to a request for help",
    )
    explaining = command("explain", "say what an error means, and what causes it here", EXPLAIN)
    explaining.set_defaults(action=_explain)
    explaining.add_argument("text", metavar="TEXT", nargs="*", help="the error; by default, standard input")
    monitoring = command("monitor", "for a timer: write the doctor's answer as metrics", MONITOR)
    monitoring.set_defaults(action=_monitor)
    monitoring.add_argument("--user", required=True, help="the ordinary user who tries the tools")
    monitoring.add_argument("file", metavar="FILE", type=Path)
    return parser


def _as(setting: str) -> Callable[[str], object]:
    """An option is read as the playbook's setting is."""

    def parse(text: str) -> object:
        try:
            return schema.load_one(setting, {setting: text})
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def _apart(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Our own words, and those of a program to capture, which argparse must not see."""
    if arguments[:1] != ["capture"]:
        return list(arguments), []
    ours, rest = ["capture"], list(arguments[1:])
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        # Attached, as argparse would take the value of --options for an option of ours.
        has_value = rest[:1] not in ([], ["--"]) and any(name.startswith(word) for name in CAPTURE_VALUES)
        ours.append(f"{word}={rest.pop(0)}" if has_value else word)
    return ours, rest


def _capture(options: argparse.Namespace) -> int:
    if not options.program:
        raise Failure("name a program, as in: gpulab-profiling capture -- python train.py")
    times = options.duration, options.delay
    job = Job(options.tool, options.program, *times, os.getcwd(), {}, options.options, options.then_end)
    run = _run({"profiling_tools": [job.tool]})

    def observe() -> Host:
        with contextlib.suppress(Stop):  # on a host that set-up would refuse, the capture still stands
            run.observe()
        if not run.facts:
            raise Failure("this machine's state could not be read; try gpulab-profiling doctor")
        return run.host

    return capture.capture(job, options.name, observe)


def _tools(text: str) -> list[str]:
    try:
        names = list(values.list_of(records.tool_with_releases)(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not names:
        raise argparse.ArgumentTypeError("name at least one tool")
    return list(map(str, names))


def _doctor(options: argparse.Namespace) -> int:
    target: Path | None = options.save_facts
    if target and (os.path.lexists(target) or not os.access(target.parent, os.W_OK)):
        raise Failure(f"{target} {'exists already' if os.path.lexists(target) else 'cannot be written'}")
    if options.quick and os.geteuid() == 0:
        # A health check. Slurm gives it no PATH, and cron and sudo one without /usr/local/bin.
        monitor.use_plain_environment(caller())
    settings: dict[str, object] = {"profiling_tools": options.tools} if options.tools else {}
    run = _examined({**settings, "profiling_prove": "never" if options.quick else "always"})
    answer = answers.of_run(run)
    sys.stdout.write(FORMATS[options.format](answer))
    if target and run.state.observed:
        saved = saved_facts.Saved(
            run.remote.name, required(run.facts), run.state.settings, run.state.measurements
        )
        saved_facts.save(target, saved)
        sys.stderr.write(printable(f"The facts are saved in {target}.") + "\n")
    return WORKS if answer["works"] else FAILS


def _monitor(options: argparse.Namespace) -> int:
    careful: dict[str, object] = {
        "profiling_proof_on_busy_gpu": False,
        "profiling_proof_on_display_gpu": False,
    }
    monitor.monitor(options.user, options.file, lambda: answers.of_run(_examined(careful)))
    return WORKS


def _explain(options: argparse.Namespace) -> int:
    errors = error_lines.recognise(" ".join(options.text) if options.text not in ([], ["-"]) else _pasted())
    if not errors:
        sys.stdout.write(
            "This text holds no known error. `gpulab-profiling doctor` tries the tools themselves.\n"
        )
        return FAILS
    of_the_host = [known for known in errors if known.findings]
    answer = None
    if of_the_host:
        # An error that names no tool may come from any of them.
        settings: dict[str, object] = {"profiling_tools": []} if all(k.tool for k in of_the_host) else {}
        answer = answers.of_run(_examined(settings, of_the_host), of_the_host)
    sys.stdout.write(answers.explanation(errors, answer))
    return WORKS


def _pasted() -> str:
    if sys.stdin.isatty():
        sys.stderr.write("Paste the error, then press Enter and Ctrl-D.\n")
    text = sys.stdin.buffer.read(MOST_LOG_MIB * 2**20 + 1)
    if len(text) > MOST_LOG_MIB * 2**20:
        raise Failure(f"the log is larger than {MOST_LOG_MIB} MiB; pass its end, as with tail -n 1000")
    return text.decode(errors="replace")


def _examined(settings: dict[str, object], errors: Sequence[error_lines.ErrorLine] = ()) -> Run:
    run = _run(settings)
    doctor.examine_caller(run, errors=errors)
    return run


def _run(settings: dict[str, object]) -> Run:
    stored = host_command.SETTINGS.read()
    written = {**{name: stored[name] for name in SHARED_SETTINGS if name in stored}, **settings}
    run = Run(cast(Remote, LocalRemote()), Play(written))  # the doctor moves no file
    try:
        run.settings = schema.load_without_folders(written)
    except ValueError as error:
        raise Failure(f"{host_command.SETTINGS.path} holds a bad setting: {error}") from None
    return run
