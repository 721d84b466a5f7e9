"""`make generate`: write the roles' metadata and the reference pages from the settings and the rules."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from plugins.plugin_utils._rules.error_lines import ERROR_LINES, ErrorLine
from plugins.plugin_utils._rules.findings import KINDS
from plugins.plugin_utils._settings.schema import FIELDS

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
Settings are ordinary Ansible variables, so they can differ by host or group. A misspelt name or a bad value
stops that host before any change, and the error gives the nearest valid one. The prefix `profiling_` is
reserved for them.

A list may also be written `ann,bob` or `"ann bob"`, as `-e` and INI files need. Case does not matter in a
keyword. An empty value means the default. A path is on the controller, relative to the folder that Ansible
was started in. A mapping may be written `{a: 1, b: 2}` or `a=1,b=2`. Write a release as `v2025.10`
where it ends in 1 or 0, since YAML and INI files read `2025.10` as the number 2025.1. On a host's line
of an INI file, put a name such as `LAB\\ann` in single quotes.
"""
FINDINGS_INTRODUCTION = """\
A finding has one of these ids, the evidence seen on the host, and a remedy. The ids are stable. A host gets
the worst [verdict](report.md#verdicts) among its findings. What set-up has cured is listed as a change, and
is no longer a finding.
"""
TROUBLESHOOTING_INTRODUCTION = """\
Each error line lists the findings that can explain it. The [doctor](doctor.md#from-an-error-to-its-cause)
says which of them holds on which host, and gives the remedy:

```sh
ansible-playbook gpulab.profiling.doctor -i hosts.ini -e profiling_error_file=error.txt
```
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


def findings_page() -> str:
    rows = ([f"`{name}`", kind.severity, f"`{kind.verdict}`", kind.meaning] for name, kind in KINDS.items())
    return page("Findings", FINDINGS_INTRODUCTION, table(["Id", "Severity", "Best verdict", "Meaning"], rows))


def troubleshooting_page() -> str:
    def section(known: ErrorLine) -> str:
        case = f" See [the case](cases.md#{known.case})." if known.case else ""
        causes = "".join(f"- `{name}`: {KINDS[name].meaning}\n" for name in known.findings)
        return f"## `{known.line}`\n\n{known.meaning}{case}\n\n{causes}"

    return page("Troubleshooting", TROUBLESHOOTING_INTRODUCTION, *map(section, ERROR_LINES))


class IndentingDumper(yaml.SafeDumper):
    """Indents a list under its key, as yamllint wants."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def yaml_file(content: dict[str, Any]) -> str:
    return f"---\n# {NOTICE}\n{yaml.dump(content, Dumper=IndentingDumper, sort_keys=False, width=100)}"


def role_option(name: str) -> dict[str, Any]:
    """Typed raw, as the schema checks the values and takes forms that Ansible's own types refuse."""
    described = FIELDS[name].metadata
    option = {"description": re.sub(r"`(.+?)`", r"C(\1)", described["description"]), "type": "raw"}
    return option if described["default"] is None else {**option, "default": described["default"]}


def role_files(role: str, purpose: str) -> dict[str, str]:
    names = [name for name, entry in FIELDS.items() if role in entry.metadata["roles"]]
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
        Used alone, it ends with a summary and a verdict for its own concern, and writes no `report.json`.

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


def generated_files() -> dict[Path, str]:
    files = {
        "docs/settings.md": page("Settings", SETTINGS_INTRODUCTION, settings_table(FIELDS)),
        "docs/findings.md": findings_page(),
        "docs/troubleshooting.md": troubleshooting_page(),
    }
    for role, purpose in ROLES.items():
        files |= role_files(role, purpose)
    return {ROOT / name: content for name, content in files.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
