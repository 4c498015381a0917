"""A report as JUnit XML: a suite for each target, and a test for each case and row."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rocsmith.findings import Finding
from rocsmith.report.document import Report
from rocsmith.report.layout import title_of
from rocsmith.report.rows import evidence_of
from rocsmith.results.cases import Case
from rocsmith.results.rows import Row

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(report: Report, logs: Mapping[str, str]) -> str:
    """Return the XML. `logs` has the end of each log, by its path."""
    suites: dict[str, list[Element]] = {}
    for suite, test in _tests(report, logs):
        suites.setdefault(suite, []).append(test)
    top = Element("testsuites", name=f"rocsmith {report.subject}")
    for name, tests in suites.items():
        SubElement(top, "testsuite", _counts(tests), name=name).extend(tests)
    top.attrib |= _counts([test for tests in suites.values() for test in tests])
    ElementTree.indent(top)
    text = ElementTree.tostring(top, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_IN_XML.sub("?", text)}\n'


def _counts(tests: list[Element]) -> dict[str, str]:
    tags = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {key: sum(test.find(tag) is not None for test in tests) for key, tag in tags.items()}
    return {key: str(count) for key, count in ({"tests": len(tests)} | counts).items()}


def _tests(report: Report, logs: Mapping[str, str]) -> Iterator[tuple[str, Element]]:
    """Yield (suite, test) for each case, and for each error that belongs to no case."""
    for case in report.cases:
        test = Element("testcase", classname=case.device, name=title_of(case))
        properties = SubElement(test, "properties")
        SubElement(properties, "property", name="evidence", value=case.evidence)
        if case.status == "fail":
            if case.findings:
                _add_failure(test, case.findings[0])
            else:
                SubElement(test, "failure", message="A test has failed.")
            SubElement(test, "system-out").text = logs[case.log]
        elif case.status != "pass":
            SubElement(test, "skipped", message=f"{case.status}: {case.reason}")
        yield case.device, test
        yield from ((case.device, _of_row(case, row)) for row in case.tests)
    in_cases = {finding.message for case in report.cases for finding in case.findings}
    for finding in report.findings:
        if finding.severity == "error" and finding.message not in in_cases:
            suite = finding.target or "subject"
            test = Element("testcase", classname=suite, name=finding.code)
            _add_failure(test, finding)
            yield suite, test
    if report.error:
        test = Element("testcase", classname="subject", name="build")
        text = report.error.message
        SubElement(test, "error", message=text.partition("\n")[0]).text = text
        yield "subject", test


def _of_row(case: Case, row: Row) -> Element:
    test = Element("testcase", classname=f"{case.device}.{title_of(case)}", name=row.name)
    if row.status == "fail":
        SubElement(test, "failure", message=" ".join(row.message[:200].split())).text = row.message
    elif row.status != "pass":
        SubElement(test, "skipped", message=f"{row.status}: {row.message}")
    elif evidence_of(case) == "compiled":
        properties = SubElement(test, "properties")
        SubElement(properties, "property", name="evidence", value=case.evidence)
    return test


def _add_failure(test: Element, finding: Finding) -> None:
    failure = SubElement(test, "failure", type=finding.code, message=finding.message)
    failure.text = f"{finding.message}\n{finding.fix}"
