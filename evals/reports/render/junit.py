"""This module renders a report as JUnit XML, for a CI server's test view."""

from collections import Counter
from xml.etree import ElementTree

from evals.reports.report import Report
from judges.values import printable


def render(report: Report) -> str:
    counts = Counter(case.result for case in report.cases)
    suite = ElementTree.Element(
        "testsuite",
        name=report.subject,
        tests=str(len(report.cases)),
        failures=str(counts["failure"]),
        errors=str(counts["error"]),
        skipped=str(counts["skipped"]),
    )
    for case in report.cases:
        element = ElementTree.SubElement(
            suite, "testcase", name=case.name, classname=report.subject
        )
        # GitLab shows an element's text, and not its message.
        text = f"{case.message}\n{case.details}"
        if case.result == "passed":
            ElementTree.SubElement(element, "system-out").text = text
        else:
            ElementTree.SubElement(element, case.result, message=case.message).text = text
    blind_spots = (f"Blind spot: {spot}" for spot in report.blind_spots)
    lines = [report.headline, report.gate, *blind_spots, *report.notes]
    ElementTree.SubElement(suite, "system-out").text = "\n".join(filter(None, lines))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    document = printable(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n'
