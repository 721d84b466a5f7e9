"""Read and write apt's source lists, in both formats of sources.list(5)."""

import re
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Sequence, Tuple

from ..._common.errors import required, without_credentials

MAIN_LIST = "sources.list"
PARTS = "sources.list.d"
DEB822_NAMES = {"arch": "architectures", "lang": "languages", "target": "targets"}
DEB822_SUFFIXES = {"+": "-add", "-": "-remove", "": ""}
FALSE = ("no", "false", "without", "off", "disable", "0")
# A URI may hold spaces between brackets, as in cdrom:[Debian GNU/Linux 12]/.
ONE_LINE = re.compile(r"(\s*deb)\s+(?:\[([^\]]*)\]\s*)?((?:\[[^\]]*\]|[^\s\[])+)\s+(\S+)(.*)")
REMOVE_FIELD = "architectures-remove"


class Entry(NamedTuple):
    """One enabled binary source: one URI and one suite."""

    file: str  # relative to apt's configuration folder
    line: int  # where its line or stanza starts
    uri: str
    suite: str
    components: Sequence[str]
    options: Dict[str, str]  # by deb822 name, in lower case


def read_lists(folder: Path) -> Dict[str, str]:
    """Return the text of each list that apt reads, by relative path. Bytes that are not UTF-8 survive."""
    parts = [
        path
        for path in (folder / PARTS).glob("*")
        if re.fullmatch(r"[\w:-][\w.:-]*\.(list|sources)", path.name, re.ASCII)
    ]
    return {
        str(path.relative_to(folder)): path.read_bytes().decode(errors="surrogateescape")
        for path in [folder / MAIN_LIST, *sorted(parts)]
        if path.is_file()
    }


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def entries(lists: Dict[str, str]) -> List[Entry]:
    return [
        entry
        for file, text in lists.items()
        for entry in (_deb822_entries if file.endswith(".sources") else _one_line_entries)(
            file, text.split("\n")
        )
    ]


def _one_line_entries(file: str, lines: List[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines):
        found = ONE_LINE.match(line.partition("#")[0])
        if found:
            _type, listed, uri, suite, components = found.groups()
            options = {
                DEB822_NAMES.get(name, name) + DEB822_SUFFIXES[operator]: value.strip('"').replace(",", " ")
                for name, operator, value in re.findall(r"([\w-]*\w)([+-]?)=(\S+)", listed or "")
            }
            yield Entry(file, number, uri.strip('"'), suite.strip('"'), components.split(), options)


def _deb822_entries(file: str, lines: List[str]) -> Iterator[Entry]:
    for start, fields in _stanzas(lines):
        types, uris, suites, components = (
            fields.pop(name, "").split() for name in ("types", "uris", "suites", "components")
        )
        if "deb" in types and fields.pop("enabled", "yes").strip().lower() not in FALSE:
            yield from (
                Entry(file, start, uri, suite, components, fields) for uri in uris for suite in suites
            )


def _stanzas(lines: List[str]) -> Iterator[Tuple[int, Dict[str, str]]]:
    fields: Dict[str, str] = {}
    start, name = 0, ""
    for number, line in enumerate([*lines, ""]):
        if line.startswith("#"):
            continue
        if not line.strip("\r"):
            if fields:
                yield start, fields
            fields = {}
        elif line[0] in " \t":
            if fields and line.strip():
                fields[name] += "\n" + line.rstrip()
        else:
            start = start if fields else number
            name, _colon, value = line.partition(":")
            name = name.strip().lower()
            fields[name] = value.strip()


def bare(uri: str) -> str:
    """Strip a URI's scheme, login and closing slash, by none of which apt tells repositories apart."""
    return re.sub(r"^\w+://", "", without_credentials(uri)).rstrip("/")


def same_repository(first: str, second: str) -> bool:
    return bare(first) == bare(second)


def stanza(uri: str, suite: str, components: Sequence[str], options: Dict[str, str]) -> str:
    fields = {"Types": "deb", "URIs": uri, "Suites": suite, "Components": " ".join(components)}
    fields.update({name.title(): value for name, value in options.items()})
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def without_architecture(text: str, entry: Entry, arch: str) -> str:
    """Return the text of the entry's file, edited so that the entry excludes that architecture."""
    lines = text.split("\n")
    excluded = [*entry.options.get(REMOVE_FIELD, "").split(), arch]
    if not entry.file.endswith(".sources"):
        found = required(ONE_LINE.match(lines[entry.line]))
        kept = [option for option in (found.group(2) or "").split() if not option.startswith("arch-=")]
        options = " ".join([*kept, "arch-=" + ",".join(excluded)])
        lines[entry.line] = f"{found.group(1)} [{options}] {found.string[found.start(3) :]}"
    elif REMOVE_FIELD in entry.options:
        at = next(at for at in range(entry.line, len(lines)) if lines[at].lower().startswith(REMOVE_FIELD))
        lines[at] = f"{lines[at].rstrip()} {arch}"
    else:
        lines.insert(entry.line, f"{REMOVE_FIELD.title()}: {arch}")
    return "\n".join(lines)
