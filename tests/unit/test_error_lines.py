"""The table of known errors, and how a pasted text is matched against it."""

import re
from pathlib import Path

import pytest

from plugins.plugin_utils._common.finding_kinds import KINDS
from plugins.plugin_utils._provisioner.rules.diagnosis.error_lines import (
    ERROR_LINES,
    recognise,
)
from plugins.plugin_utils._provisioner.rules.diagnosis.known_errors.search import (
    PastedText,
)

from .support import sample

DOCS = Path(__file__).parents[2] / "docs"
PUBLIC = [line.split("\t") for line in sample("public-error-lines.tsv").splitlines()[1:]]
UNRELATED = [
    "",
    "main.c:4:5: error: 'x' undeclared (first use in this function)",
    "ld.lld: error: undefined symbol: foo",
    "main.cu:1:10: fatal error: foo.h: No such file or directory",
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nModuleNotFoundError: No module named 'a'",
    "ImportError: /opt/a/_speedups.so: undefined symbol: PyUnicode_AsUnicode",
    "E: Unable to locate package htop",
    "W: GPG error: https://example.org stable InRelease: NO_PUBKEY 0123456789ABCDEF",
    "ssh: connect to host gpu1 port 22: Connection refused",
    "ann@gpu1: Permission denied (publickey).",
    "bash: vncu: command not found",
    "grep: unrecognised option '--foo'",
    "Segmentation fault (core dumped)",
    "The token is not valid yet",
    "connection to agent lost",
    "==ERROR== Failed to compute timing information with paramedir.",
    "==17== ERROR SUMMARY: 3 errors from 3 contexts (suppressed: 0 from 0)",
    "==17==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010",
    "W0902 21:40:53.625322 2836338 nvc_info.c:399] missing library libcudadebugger.so",
    "kernel.yama.ptrace_scope = 0",
    "ii  libxcb-cursor0:amd64  0.1.4-1  amd64  utility libraries for X C Binding",
    "Successfully opened dynamic library libcupti.so.10.1",
    "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors",
    "========= LEAK SUMMARY: 0 bytes leaked in 0 allocations",
    "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)",
    "Generating '/tmp/nsys-report-4279.qdstrm'\n[1/1] [====100%] a.nsys-rep\nGenerated:\n  /tmp/a.nsys-rep",
    '==PROF== Profiling "add" - 0: 0%....50%....100% - 9 passes\n==PROF== Disconnected from process 24',
]
HEALTHY = [
    "cuda-gdb-version-13.0",
    "h100-ncu-2025.3.1",
    "ncu-list-chips-2025.3.1",
    "nsys-status-2020.5.3-tegra",
    "nsys-status-2022.4.2-level0",
    "nsys-status-2022.4.2-level2",
    "nsys-status-2026.1.3-wsl2",
    "nsys-version-2026.1.3",
    "proc-driver-nvidia-params",
]


def lines(text):
    return [known.line for known in recognise(text)]


def test_the_table_names_only_findings_and_cases_that_exist():
    assert {name for known in ERROR_LINES for name in known.findings} <= set(KINDS)
    headings = re.findall(r"(?m)^### (.*)", (DOCS / "doctor.md").read_text())
    anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    assert {known.case for known in ERROR_LINES} - {None} == anchors


def test_rows_have_distinct_lines_and_texts_that_suit_a_terminal():
    assert len({known.line for known in ERROR_LINES}) == len(ERROR_LINES)
    for known in ERROR_LINES:
        assert not re.search(r"\]\(|docs/|\.md\b", known.meaning + known.advice), known.line
        assert known.findings or known.advice or known.scope == "harmless", known.line


@pytest.mark.parametrize("known", ERROR_LINES, ids=lambda known: known.line[:40])
def test_each_error_is_recognised_however_it_is_pasted(known):
    wrapped = "$ run\r\n\x1b[31m" + known.line.replace(" ", "\r\n  ", 2).upper() + "\x1b[0m"
    assert lines(known.line) == lines(wrapped) == [known.line]


@pytest.mark.parametrize(("line", "row", "source"), PUBLIC, ids=[line[:40] for line, _, _ in PUBLIC])
def test_a_real_line_gives_its_row_and_no_other(line, row, source):
    assert lines(line) == [row], source


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nsys-error-importer", "nsys_importer_missing"),
        ("nsys-error-cuda-wrapper", "tool_broken"),
        ("nsys-warning-no-sampling", "paranoid_too_strict"),
        ("nsys-status-2022.4.2-level3", "paranoid_too_strict"),
        ("nsys-diagnostic-driver-too-new", "tool_discouraged"),
        ("ncu-error-nvgpuctrperm", "counters_closed"),
        ("ncu-warning-tegra-not-root", "tegra_needs_root"),
        ("cuda-gdb-error-libtinfo", "tool_library_missing"),
        ("apt-error-signed-by", "repository_conflict"),
        ("apt-error-sqv-sha1", "repository_key_weak"),
    ],
)
def test_errors_that_people_have_posted(name, expected):
    [known] = recognise(sample(f"{name}.txt"))
    assert expected in known.findings


@pytest.mark.parametrize(
    "text", UNRELATED + [sample(f"{name}.txt") for name in HEALTHY], ids=lambda t: t[:30]
)
def test_unrelated_and_healthy_text_stays_unknown(text):
    assert lines(text) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("RuntimeError: Trace is already saved.", "only once"),
        ("SKIPPED: a.sqlite does not contain CUDA kernel data.", "child process"),
        ("NvMapMemAllocInternalTagged: 1075072515 error 12", "Jetson has no memory left"),
        ("Failed to recover relationship between all profiler and kineto events: 9 vs. 0", "range profiler"),
        ("function (*cuptiProfilerBeginSessionPtr)(&params) failed with error 35.", "counters"),
        ("Unsupported Python version detected: 3.14.8 | packaged by conda-forge", "too new"),
    ],
)
def test_errors_of_frameworks_name_their_cause(line, cause):
    [known] = recognise(line)
    assert cause in known.meaning


def test_a_general_row_gives_way_only_on_the_words_of_a_specific_row():
    of_cupti = "python: symbol lookup error: libtorch.so: undefined symbol: cuptiFinalize\n"
    [known] = recognise(of_cupti)
    assert known.findings == ("cupti_shadowed",)
    other = "viewer: symbol lookup error: libfoo.so: undefined symbol: foo\n"
    assert lines(other + of_cupti) == [known.line, "symbol lookup error: undefined symbol"]


def test_a_line_that_names_no_cause_gives_way_to_one_that_does_and_not_to_a_note():
    note = '==WARNING== Could not deploy stock section files to "/x".\n'
    cause = "==ERROR== Cuda driver is not compatible with Nsight Compute.\n"
    sequel = "==ERROR== The application returned an error code (9).\n==WARNING== No kernels were profiled."
    assert lines(cause + sequel) == [cause.strip()]
    assert [known.scope for known in recognise(note + sequel)] == ["vague", "harmless"]


def test_the_hint_in_pytorchs_log_is_not_taken_for_its_error():
    log = "failed with error CUPTI_ERROR_NOT_INITIALIZED (15)\nCUPTI initialization failed\n"
    log += "If you see CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, refer to the manual"
    assert lines(log) == ["CUPTI_ERROR_NOT_INITIALIZED (15)"]


def test_a_finding_of_one_tool_explains_only_that_tools_errors():
    [known] = recognise("==ERROR== Profiling is not supported on device 0.")
    assert known.explains("gpu_unsupported", "ncu")
    assert not known.explains("gpu_unsupported", "nsys")
    assert not known.explains("clock_wrong", None)


def test_the_quick_search_finds_what_a_plain_search_finds():
    texts = [known.line for known in ERROR_LINES] + [line for line, _, _ in PUBLIC]
    pasted = [PastedText(text) for text in texts]
    for known in ERROR_LINES:
        plain_search = re.compile(known.pattern, re.IGNORECASE).search
        for text in pasted:
            assert bool(text.spans(known.pattern)) == bool(plain_search(text.plain)), (known.line, text.plain)


@pytest.mark.parametrize(
    "filler",
    [
        "step 17: the kernel failed to converge, error 0.25 is not small, see /tmp/nvidia.log\n",
        "========= Invalid __global__ read of size 4 bytes\n=========     by thread (1,0,0)\n",
        "cupti" * 4 + "x" * 80 + " error ",
    ],
)
def test_an_error_at_the_end_of_eight_megabytes_is_found(filler):
    log = filler * (8_000_000 // len(filler)) + "\nbash: ncu: command not found"
    assert "ncu: command not found" in lines(log)


def test_the_manuals_score_on_the_blind_set_still_holds():
    rows = [line.split("\t") for line in sample("blind-error-lines.tsv").splitlines()[1:]]
    known = ["right" if recognise(line) else "unknown" for line, _source, _outcome in rows]
    assert (known, known.count("right")) == ([outcome for *_rest, outcome in rows], 24)
