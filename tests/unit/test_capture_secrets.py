"""What a capture hides. The recordings here are stand-ins; tests/scenarios/captures searches real ones."""

import os
import shlex
import struct

import pytest

from plugins.module_utils._common import shells
from plugins.module_utils._profiler import capture
from plugins.module_utils._profiler.job import Job
from plugins.module_utils._profiler.record import qdstrm
from plugins.module_utils._profiler.record.command_context import CommandContext
from plugins.module_utils._profiler.record.preparation import Caller
from plugins.module_utils._profiler.record.secrets import Secrets
from tests import planted

from .support import ME

CANARIES = ("canary-of-the-environment", "canary-of-the-arguments")
TOKEN = "hf_A1b2C3d4E5f6G7h8"


def secrets_of(folder, line="sh", **variables):
    (folder / "train.py").touch()
    return Secrets(shlex.split(line), CommandContext(str(folder), {"PATH": os.defpath, **variables}), "ann")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("env sh train.py --epochs 3 --rate=0.01 -v --", None),
        ("sh --hf-token abc --name=abc abc", "sh --hf-token *** --name=*** ***"),
        ("sh --pin 123 -p 456 --key=7 -n 4711", "sh --pin *** -p *** --key=*** -n ***"),
        ("sh -pSecret9 c2VjcmV0== c2VjcmV0= --Zx81q", "sh -p*** *** *** ***"),
        ("sh -phunter --pw 742 -np 2", "sh -p*** --pw *** -np 2"),
        ("env TOKEN=x sh +db.word=x https://ann:x@host/ 'a b'", "env TOKEN=*** sh +db.word=*** *** ***"),
    ],
)
def test_only_harmless_words_of_a_command_are_shown(tmp_path, typed, shown):
    assert secrets_of(tmp_path, typed).shown_command == (shown or typed).split()


def test_a_path_in_a_shells_text_stays_in_the_events_and_a_token_does_not(tmp_path):
    launcher = tmp_path / "python3.13-torchrun"
    launcher.touch()
    assert secrets_of(tmp_path, f"sh -c '{launcher} {TOKEN}'").in_events == {TOKEN.encode()}


def test_a_log_loses_the_values_and_keeps_the_rest(tmp_path):
    variables = {"A": "x", "COLOUR": "mauve", "KEY": "first line\nsecond line", "USER": "ann", "HOME": "/tmp"}
    secrets = secrets_of(tmp_path, f"sh --password open --mode train {TOKEN} db://a:hunter@b", **variables)
    log = f"A=x\nx mauve mauveish second line\nopen train ann /tmp Bearer{TOKEN} hunter"
    assert secrets.hidden_in(log) == "A=***\nx *** mauveish ***\n*** train ann /tmp Bearer*** ***"


def test_a_log_loses_what_a_program_echoes_of_its_arguments(tmp_path):
    line = "--db plainSecretWord -phunter --pin 987"
    assert secrets_of(tmp_path, f"sh {line}").hidden_in(f"unknown: {line}") == "unknown: --db *** *** ***"


def test_a_value_stays_in_the_path_of_a_library_and_nowhere_else(tmp_path):
    clean = cleaned(tmp_path, recording(f"\0{tmp_path}/{TOKEN}/lib.so\0https://host/{TOKEN}\0".encode()))
    assert planted.found_in(clean, [f"{TOKEN}/lib.so", f"host/{TOKEN}"]) == {f"{TOKEN}/lib.so"}


def field(number, data):
    return qdstrm._varint(number << 3 | 2) + qdstrm._sized(data)


def recording(events, options=b"", compression=qdstrm.COMPRESSED):
    packed = qdstrm._compressed(events)
    sections = {
        b"Device Properties": field(1, b"DeviceEnvironment") + field(2, b"PIN=17\0B=" + CANARIES[0].encode()),
        b"Raw Events": compression + qdstrm._varint(len(packed)) + qdstrm._varint(len(events)) + packed,
        b"Collection Configuration": options,
    }
    data, table = b"U3w[END]NVIDIA Nsight Systems Stream 2026.1.0.0!", b""
    for name, content in sections.items():
        table += field(
            1, field(1, name) + b"\x10" + qdstrm._varint(len(data)) + b"\x18" + qdstrm._varint(len(content))
        )
        data += content
    return data + table + struct.pack("<Q", len(data)) + qdstrm.END


def cleaned(folder, data):
    (folder / "raw").write_bytes(data)
    with open(folder / "raw", "rb") as source, open(folder / "clean", "wb") as target:
        qdstrm.copy_without_values(source, target, secrets_of(folder, "sh train.py", ANY=TOKEN), CANARIES)
    return (folder / "clean").read_bytes()


def test_variables_and_arguments_leave_each_section_and_other_data_stays(tmp_path):
    process = b"\x08\x07" + field(3, b"npm run --word=title") + field(8, b"train.py") + field(8, b"sesame")
    events = (
        b"\x08\x02\x10\x00"
        + field(4, process + field(9, b"OTHER=child"))
        + f"range {TOKEN} child-like".encode()
    )
    options = field(1, b"PIN") + field(2, b"17") + b"-e OTHER=child 170"

    clean = cleaned(tmp_path, recording(events, options))

    values = [
        "PIN=17",
        "\x0217",
        "sesame",
        "=child",
        "=title",
        TOKEN,
        "npm",
        "train.py",
        "child-like",
        " 170",
    ]
    assert planted.found_in(clean, values) == {"npm", "train.py", "child-like", " 170"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (recording(b"a new kind of event: " + CANARIES[0].encode()), "a place that is not known"),
        (recording(b"a new kind of event: " + CANARIES[1].encode()), "a place that is not known"),
        (recording(b"events", CANARIES[0].encode()), "a place that is not known"),
        (recording(b"events", compression=b"zstd"), "compressed in another way"),
        (recording(b"events")[:-20], "no table of sections"),
        (b"", "it is empty"),
    ],
)
def test_a_recording_that_is_not_understood_is_not_passed_as_clean(tmp_path, data, cause):
    with pytest.raises(qdstrm.Unreadable, match=cause):
        cleaned(tmp_path, data)


WITHOUT_RAW_RECORDING = """
case $1$2 in --version | profile--help) exit ;; esac
while case $1 in --output=*) false ;; esac; do shift; done
env >"${1#*=}.nsys-rep"; shift; "$@"
"""


def test_a_report_whose_values_cannot_be_removed_is_not_kept(script, tmp_path):
    nsys = script(WITHOUT_RAW_RECORDING, "target-linux-x64/nsys")
    script("", "host-linux-x64/QdstrmImporter")
    session = shells.Session({"PATH": os.defpath, "TMPDIR": str(tmp_path), "ANY": TOKEN}, {})
    job, kept = Job("nsys", ["sh", "-c", "exit 3"], 5, 0, str(tmp_path), {}, []), []

    measured = capture.run(
        job, Caller(ME, lambda _folder: session, 30, nsys), lambda *report: kept.append(report)
    )

    assert (measured["status"], measured["deleted"], kept) == (3, ["this nsys gave no raw recording"], [])
    assert planted.found_below(tmp_path, [TOKEN]) == {}
