"""Run probe.sh plainly and under a capture, and list what differs."""

import re
from pathlib import Path

from tests.checks import read_report
from tests.nsys_crashes import retry_our_capture

PROBE = Path(__file__).with_name("probe.sh")
ARGUMENTS = r"""'a  b' '' "it's" '$HOME; *' --options x -- --duration=1 '{}' $'two\nlines' $'\xff'"""
# What a careful user's shell may hand to a program.
SURROUNDINGS = r"""
umask 077; ulimit -Sn 500; ulimit -Sc 7; trap '' PIPE USR1
module() { :; }; export -f module
export SHELLOPTS PS1=prompt EMPTY= BRACES='{}' LINES_IN_IT=$'a\nb' NO_TEXT=$'\xfe' LD_LIBRARY_PATH=/srv/lib DEBUGINFOD_URLS=file:///srv
"""
# nsys enters a program through variables. Each shell on the way sets the last three.
OF_NSYS = re.compile(
    r"variable (LD_PRELOAD|(NSYS|QUADD|CUPTI)_\w+|\w+_INJECTION64_PATH|TRACE_START_IMMEDIATELY|USE_AGENT_API"
    r"|__GL_CONSTANT_FRAME_RATE_HINT|PWD|SHLVL|_)="
)
# These differ between any two logins, jobs or containers. The last lists the mounts, which now hold nsys.
OF_ONE_RUN = re.compile(r"variable (SSH_\w+|HOSTNAME|SLURM_\w*(ID|PORTS?)|(APPTAINER|SINGULARITY)_BIND)=")


def seen(host, line, capture, on_terminal):
    """``line`` has {capture} and {probe}."""
    command = line.format(capture=capture, probe=f"/srv/probe {ARGUMENTS}")
    script = f"rm -rf job out; mkdir job out; cd job\n{SURROUNDINGS}\n{command}\necho probe: status $?\n"
    host.put(
        "/srv/line", script + "ls -lR --time-style=+ -I nohup.out | sed 's/^/probe: /'; cat nohup.out three"
    )
    if on_terminal:
        said = retry_our_capture(
            host, lambda: host.type("stty rows 31 cols 97; exec bash /srv/line", "ann", 120)
        )
    else:
        said = retry_our_capture(host, lambda: host.run("bash /srv/line 2>&1", "ann", check=False).stdout)
    print(said)
    # The output may pass through a pipe or a launcher, so the line on standard error has no fixed place.
    lines = sorted(re.findall(r"(?m)probe: (.*?)\r?$", said), key="on standard error".__eq__)
    return [line for line in lines if not OF_NSYS.match(line) and not OF_ONE_RUN.match(line)]


def plainly_and_captured(host, line, on_terminal=False, options="", report="run"):
    host.put("/srv/probe", PROBE, 0o755)
    plain = seen(host, line, "", on_terminal)
    captured = seen(
        host, line, f"gpulab-profiling capture {options} --duration 1 --name ~/out/run --", on_terminal
    )
    assert {"status 7", "on standard error"} <= set(plain), "the probe has run"
    read_report(host, "ann", f"out/{report}.nsys-rep")
    return plain, captured
