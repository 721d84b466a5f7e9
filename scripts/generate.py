"""`make generate`: write the roles' metadata and the reference pages from the settings and the rules."""

from __future__ import annotations

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import yaml

from plugins.module_utils._provisioner.types.facts import HostFacts
from plugins.plugin_utils._common.finding_kinds import KINDS
from plugins.plugin_utils._provisioner.rules.diagnosis.error_lines import ERROR_LINES, ErrorLine
from plugins.plugin_utils._provisioner.settings.schema import FIELDS

ROOT = Path(__file__).parents[1]
NOTICE = "Written by `make generate`."
ROLES = {
    "nsight_systems": "Install the Nsight Systems CLI that fits the host, and prove it as an ordinary user",
    "tools": "Install the tools in profiling_tools, make them usable by ordinary users, and prove them",
    "gpu_counters": "Open the GPU's performance counters to some users or to all, or close them",
    "kernel": "Lower perf_event_paranoid, and on request ptrace_scope, now and after the next boot",
    "debug_access": "Put users in the debug group, and open a Tegra's debug device nodes to it",
    "loaders": "Install the program loaders that Nsight probes, and the libraries that the tools need",
}
SETTINGS_INTRODUCTION = """\
Settings are ordinary Ansible variables, so they can differ by host or group. A bad value, or a name that is
one letter away from a setting's, stops that host before any change, and the error suggests the nearest valid
one. Any other variable that starts with `profiling_` gets only the warning `setting_unknown`.

| Kind of value | How to write it |
| --- | --- |
| A list | As a YAML list, or as `ann,bob` or `"ann bob"` in an INI file or after `-e` |
| A mapping | As a YAML mapping, or as `{a: 1, b: 2}` or `a=1,b=2` |
| A keyword | In upper or lower case |
| A path | On the controller, relative to the folder that Ansible was started in |
| The default | Leave the setting out, or give it an empty value |

Ansible changes some values before the collection sees them. These are refused, with the cause:

| Written | What Ansible makes of it | Write instead |
| --- | --- | --- |
| A release such as `2025.3` | A number, which is the same as 2025.30 | `v2025.3`, or `"2025.3"` in YAML |
| A name or a word of digits, such as `012345` | A number, in this case the octal 5349 | `"012345"` in YAML |
| `ann,bob # note` under `[group:vars]` | A value that includes the comment | The comment on its own line |
| `"%lab bob"`, where the host has no such group | One name with a space | `%lab,bob` |
| `-e 'profiling_users=lab\\tom'`, where the host has no `lab` or no `om` | Two names | A YAML list |
| `profiling_capture_environment=A=1,B=2` | One value, which may mean one variable or two | `"A=1 B=2"` |

In a command or in `profiling_capture_environment`, the numbers 0 to 7 need no quotes. Write a setting that is
a number without a leading 0, as YAML reads `060` as 48. On a host's line of an INI file, put a name such as
`LAB\\ann` in single quotes, and a name of digits in both kinds: `'"1234"'`.

## All settings
"""
FINDINGS_INTRODUCTION = """\
A finding has one of these ids, the evidence that was seen on the host, and a remedy. The ids are stable. A
host gets the worst [verdict](../report.md#verdicts) among its findings. A problem that set-up has fixed is
listed as a change, and is no longer a finding.
"""
ERRORS_INTRODUCTION = """\
[`gpulab-profiling explain`](../command.md#explain) and the [doctor](../doctor.md#from-an-error-to-its-cause)
recognise these errors, and say which of the listed [findings](findings.md) holds on a host. An error that
lists no finding is about the user's command or program. Each heading is one example of its error. The
meanings were written from the tools' own messages, NVIDIA's manuals and public reports, and most of these
errors have not been reproduced.
"""
FACTS_INTRODUCTION = """\
The module `gpulab.profiling.host_facts` reads a host in one remote call, changes nothing, and returns
`ansible_facts.gpulab_profiling`. If a tool hangs or crashes, the module does not fail; the tool's `error`
field says what happened. Without root, the module sees only the calling user's shell, and not sudo's PATH.

```sh
ansible all -i hosts.ini -m gpulab.profiling.host_facts -a users=ann
```

To gather these facts with the usual ones, set `ansible_facts_modules: [setup, gpulab.profiling.host_facts]`.
Ansible then runs both modules side by side within `gather_timeout`, so raise that limit on hosts with many
tools or slow shells. In the tables, `[]` stands for each item of a list and `*` for each key of a mapping.
"""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def page(title: str, *sections: str) -> str:
    return "\n".join([f"<!-- {NOTICE} -->\n# {title}\n", *sections])


def settings_table(names: Iterable[str]) -> str:
    def row(name: str) -> list[str]:
        default = FIELDS[name].metadata["default"]
        written = default if isinstance(default, str) else json.dumps(default).replace('"', "")
        shown = "" if default in (None, [], {}) else f"`{written}`"
        return [f"`{name}`", shown, FIELDS[name].metadata["description"]]

    return table(["Setting", "Default", "Meaning"], map(row, names))


def errors_page() -> str:
    def section(known: ErrorLine) -> str:
        case = f" See [the worked case](../doctor.md#{known.case})." if known.case else ""
        ids = f"\n\nFindings: `{'`, `'.join(known.findings)}`." if known.findings else ""
        words = " ".join(filter(None, (known.meaning, known.advice)))
        return f"### `` {known.line} ``\n\n{words}{case}{ids}\n"

    return page("Errors that users see", ERRORS_INTRODUCTION, *map(section, ERROR_LINES))


def findings_page() -> str:
    rows = ([f"`{name}`", kind.severity, f"`{kind.verdict}`", kind.meaning] for name, kind in KINDS.items())
    kinds = table(["Id", "Severity", "Best verdict", "Meaning"], rows)
    return page("Findings", FINDINGS_INTRODUCTION, kinds)


def fact_rows(shape: Any, name: str, described: dict[Any, str]) -> Iterator[list[str]]:
    """The fields below one fact. ``described`` gives the name under which a type was first listed."""
    kind, inner = get_origin(shape), get_args(shape)
    if kind in (list, dict, Union):
        item = inner[1] if kind is dict else inner[0]
        yield from fact_rows(item, name + {list: "[]", dict: ".*"}.get(kind, ""), described)
    elif shape in described:
        yield [f"`{name}.…`", f"The same fields as `{described[shape]}`."]
    elif is_typeddict(shape) and comments_of(shape):
        described[shape] = name
        for field, hint in get_type_hints(shape).items():
            words = f" One of `{'`, `'.join(get_args(hint))}`." if get_origin(hint) is Literal else ""
            yield [f"`{name}.{field}`", comments_of(shape)[field] + words]
            yield from fact_rows(hint, f"{name}.{field}", described)


def comments_of(shape: Any) -> dict[str, str]:
    """Each field's comment that starts with #:, on its line or on the line above."""
    found = re.findall(r"(?m)(?:#: (.*)\n)?^    (\w+): .*?(?:  #: (.*))?$", inspect.getsource(shape))
    return {field: after or above for above, field, after in found if after or above}


def facts_page() -> str:
    described: dict[Any, str] = {}
    sections = []
    for name, hint in get_type_hints(HostFacts).items():
        rows = list(fact_rows(hint, name, described))
        sections += [f"## `{name}`\n\n{comments_of(HostFacts)[name]}\n"]
        sections += [table(["Field", "Holds"], rows)] if rows else []
    return page("Facts", FACTS_INTRODUCTION, *sections)


class IndentingDumper(yaml.SafeDumper):
    """Indents a list under its key, as yamllint wants."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def yaml_file(content: dict[str, Any]) -> str:
    return f"---\n# {NOTICE}\n{yaml.dump(content, Dumper=IndentingDumper, sort_keys=False, width=100)}"


def role_option(name: str) -> dict[str, Any]:
    """A setting in argument_specs. Its type is raw, as our parsers take forms that Ansible's types refuse."""
    described = FIELDS[name].metadata
    option = {"description": re.sub(r"`(.+?)`", r"C(\1)", described["description"]), "type": "raw"}
    return option if described["default"] is None else {**option, "default": described["default"]}


def role_files(role: str, purpose: str) -> dict[str, str]:
    names = [name for name, entry in FIELDS.items() if role in ("setup", *entry.metadata["roles"])]
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    info = {
        "author": galaxy["authors"][0],
        "description": purpose,
        "license": galaxy["license"][0],
        "min_ansible_version": "2.16",
    }
    specification = {"short_description": purpose, "options": {name: role_option(name) for name in names}}
    usage = f"""\
        {purpose}.
        Used alone, the role ends with a summary and a verdict for its own work, and writes no `report.json`.

        ```yaml
        - hosts: all
          become: true
          gather_facts: false
          roles:
            - gpulab.profiling.{role}
        ```
        """
    return {
        f"roles/{role}/meta/main.yml": yaml_file({"galaxy_info": info, "dependencies": []}),
        f"roles/{role}/meta/argument_specs.yml": yaml_file({"argument_specs": {"main": specification}}),
        f"roles/{role}/README.md": page(role, textwrap.dedent(usage), settings_table(names)),
    }


def setup_role_files() -> dict[str, str]:
    purpose = "Do all of set-up inside a play of your own, with one verdict and the report"
    links = "[its use](../../docs/site.md) and [its settings](../../docs/reference/settings.md)"
    usage = f"{purpose}.\nSee {links}.\n"
    return role_files("setup", purpose) | {"roles/setup/README.md": page("setup", usage)}


def generated_files() -> dict[Path, str]:
    files = {
        "docs/reference/settings.md": page("Settings", SETTINGS_INTRODUCTION, settings_table(FIELDS)),
        "docs/reference/findings.md": findings_page(),
        "docs/reference/errors.md": errors_page(),
        "docs/reference/facts.md": facts_page(),
    }
    for role, purpose in ROLES.items():
        files |= role_files(role, purpose)
    files |= setup_role_files()
    purpose = "Internal to the collection. These are the tasks that the other roles and set-up share"
    files["roles/common/meta/main.yml"] = role_files("common", purpose)["roles/common/meta/main.yml"]
    files["roles/common/README.md"] = page("common", f"{purpose}.\n")
    return {ROOT / name: content for name, content in files.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
