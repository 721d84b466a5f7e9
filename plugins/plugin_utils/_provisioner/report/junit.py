"""Render the report as junit.xml for CI: a suite for each host, with a case for its verdict and one for
each test of a tool.
"""

from __future__ import annotations

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..._common.text import printable
from .record import Record


def render(records: Mapping[str, Record]) -> str:
    suites = Element("testsuites", name="gpulab.profiling")
    suites.extend(_suite(printable(name), records[name]) for name in sorted(records))
    for element in (suites, *suites):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for total, tag in counted.items():
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, "unicode")}\n'


def _suite(host: str, record: Record) -> Element:
    suite = Element("testsuite", name=host, timestamp=record["time"].rstrip("Z"))
    verdict = SubElement(suite, "testcase", classname=host, name="verdict")
    kind = "error" if record["verdict"] in ("error", "unreachable") else "failure"
    if record["fails"]:
        details = SubElement(verdict, kind, message=record["verdict"])
    else:
        details = SubElement(verdict, "system-out")
    lines = [
        f"[{found['severity']}] {found['id']}: {found['evidence']} {found['remedy']}"
        for found in record["findings"]
    ]
    details.text = "\n".join(map(printable, [record["verdict"], *lines]))
    for proof in record["proofs"]:
        case = SubElement(suite, "testcase", classname=host, name=printable(proof["name"]))
        if proof["status"] != "passed":
            # CI fails when the run does: by profiling_fail_on, and not for what is acknowledged.
            fails = proof["status"] == "failed" and record["fails"]
            message = printable(f"{proof['status']}: {proof['result']}")
            SubElement(case, "failure" if fails else "skipped", message=message)
    return suite
