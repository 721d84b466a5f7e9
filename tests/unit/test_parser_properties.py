"""Our readers agree with the programs that the files are for, on generated files."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from plugins.module_utils._common.errors import WrongKey
from plugins.module_utils._provisioner.packages import (
    apt,
    apt_sources,
    dnf,
    keys,
)
from plugins.module_utils._provisioner.readers import (
    gpu,
    libraries,
    rpm_locks,
    system,
)
from plugins.plugin_utils._provisioner.settings import schema

one_of = lambda *choices: st.sampled_from(choices)  # noqa: E731
GAP = one_of(" ", "\t", "  ")
URI = one_of("http://a.test/debian", "https://b.test/ubuntu/", "http://me:pw@c.test:81/x", "file:/srv/repo")
SUITE = one_of("stable", "jammy-updates", "stable/updates")
COMPONENTS = st.lists(one_of("main", "non-free", "universe"), min_size=1, max_size=3, unique=True)
NOISE = one_of("", "# deb http://off.test/ stable main", "  # indented", "   ")


@st.composite
def one_line(draw):
    options = draw(
        one_of("", "[arch=amd64]", "[ arch=amd64,arm64  lang=none ]", "[arch+=i386]", '[arch="amd64"]', "[]")
    )
    uri = draw(one_of("{}", '"{}"')).format(draw(URI))
    place = draw(st.just(["./"]) | st.tuples(SUITE, COMPONENTS).map(lambda pair: [pair[0], *pair[1]]))
    words = [draw(one_of("deb", "deb", "deb-src")), options, uri, *place]
    return (
        draw(one_of("", " ", "\t"))
        + draw(GAP).join(filter(None, words))
        + draw(one_of("", " ", " # a", "#b"))
    )


@st.composite
def stanza(draw):
    fields = {
        "Types": draw(one_of(["deb"], ["deb-src", "deb"], ["deb-src"])),
        "URIs": draw(st.lists(URI, min_size=1, max_size=2, unique=True)),
        "Suites": draw(st.lists(SUITE, min_size=1, max_size=2, unique=True)),
        "Components": draw(COMPONENTS),
        "Enabled": draw(one_of([], [], ["yes"], ["No"], ["false"], ["0"], ["off"], ["1"], ["maybe"])),
    }
    lines = []
    for name in draw(st.permutations([name for name in fields if fields[name]])):
        spelt = draw(one_of(name, name.lower(), name.upper()))
        between = draw(one_of(" ", "\t", "\n ", "\n\t", "\n# remark\n "))
        lines.append(f"{spelt}:{draw(one_of('', ' ', chr(10) + ' '))}{between.join(fields[name])}")
        lines += draw(one_of([], [], ["# remark"]))
    return "\n".join(lines)


def files_of(part, between, names):
    text = st.builds(
        lambda parts, gap, ending, end: (gap.join(parts) + end).replace("\n", ending),
        st.lists(part, max_size=3),
        between,
        one_of("\n", "\n", "\r\n"),
        one_of("\n", ""),
    )
    return st.dictionaries(one_of(*names), text, max_size=2)


ONE_LINE_NAMES = ["a.list", "b c.list", ".hidden.list", "a.list.save", "x+y.list", "é.list", "ppa:x_1.list"]
ONE_LINE_FILES = files_of(
    one_line() | NOISE, st.just("\n"), ["sources.list", *(f"sources.list.d/{n}" for n in ONE_LINE_NAMES)]
)
DEB822_FILES = files_of(
    stanza(),
    one_of("\n\n", "\n\n\n", "\n\n# remark\n\n"),
    ["sources.list.d/a.sources", "sources.list.d/b.sources"],
)


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt")
@given(ONE_LINE_FILES, DEB822_FILES)
def test_source_lists_are_read_as_apt_reads_them(lists, stanzas):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sources.list.d").mkdir()
        for name, text in (lists | stanzas).items():
            Path(folder, name).write_bytes(text.encode())
        places = [
            f"-oDir::Etc::SourceList={folder}/sources.list",
            f"-oDir::Etc::SourceParts={folder}/sources.list.d",
        ]
        question = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)|$(RELEASE)|$(COMPONENT)"]
        said = subprocess.run(
            ["apt-get", *places, *question, "Created-By: Packages"],
            capture_output=True,
            text=True,
            check=False,
        )
        ours = apt_sources.entries(apt_sources.read_lists(Path(folder)))
    assume(said.returncode == 0)

    rows = [line.replace("$(COMPONENT)", "").split("|") for line in said.stdout.splitlines()]
    assert {
        (apt_sources.bare(entry.uri), entry.suite, component)
        for entry in ours
        for component in entry.components or [""]
    } == {(apt_sources.bare(uri), suite, component) for uri, suite, component in rows}


TEXT = st.text(one_of(*"ab 1.#'\"\\$`é;("), max_size=8)
SHELL_SPELLINGS = (
    st.text(one_of(*"ab1._-#é"), max_size=8)
    | TEXT.map(lambda text: "'" + text.replace("'", "") + "'")
    | TEXT.map(lambda text: '"' + "".join(f"\\{c}" if c in '"\\$`' else c for c in text) + '"')
)


@given(
    st.lists(
        st.tuples(one_of("", " "), SHELL_SPELLINGS, one_of("", " ", " # remark")), min_size=1, max_size=2
    )
)
def test_os_release_is_read_as_a_shell_reads_it(lines):
    text = "# remark\n\n" + "\n".join(f"{indent}NAME={value}{rest}" for indent, value, rest in lines)
    said = subprocess.run(
        ["sh", "-c", f'{text}\nprintf %s "$NAME"'], capture_output=True, text=True, check=True
    )
    assert system.parse_os_release(text)["NAME"] == said.stdout


NAMES = st.lists(
    one_of("ann", "bob@lab.example", "LAB\\ann", "%lab", "x.y-z"), min_size=1, max_size=4, unique=True
)


@given(NAMES, one_of(",", ", ", " , "), one_of("{}", " {} ", "[{}]", "{},"), one_of("{}", "'{}'", '"{}"'))
def test_a_list_means_the_same_however_it_is_written(names, comma, whole, item):
    written = whole.format(comma.join(map(item.format, names)))
    assert schema.load({"profiling_users": written}).users == tuple(names)


PARSERS = (
    *(system.parse_os_release, gpu.parse_smi, libraries.parse_ldd, rpm_locks.dnf_locks),
    *(apt.parse_policy, apt.parse_simulation, dnf.parse_ignored),
    lambda text: apt_sources.entries({"a.list": text, "a.sources": text}),
)


@given(
    st.text() | st.lists(one_of("deb ", "[", "]", "\n", " ", ":", "=", '"', "Inst ", "a", "0:")).map("".join)
)
def test_no_text_makes_a_parser_fail(text):
    assert None not in [parse(text) for parse in PARSERS]


@given(st.binary())
def test_no_bytes_pass_for_a_pinned_key(download):
    with pytest.raises(WrongKey):
        keys.pinned_keys(download, ["0" * 40], "the address")
