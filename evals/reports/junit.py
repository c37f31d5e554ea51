"""The report for a CI server's test view: each task is a test case."""

from xml.etree import ElementTree

from evals.numbers import points
from evals.reports import sentences
from evals.reports.summary import Summary
from judges.values import printable

_MARKS = {"hurt": "failure", "unscored": "error", "pending": "skipped"}


def render(summary: Summary) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name=summary.candidate_name,
        tests=str(len(summary.tasks)),
        failures=str(summary.counts["hurt"]),
        errors=str(summary.counts["unscored"]),
        skipped=str(summary.counts["pending"]),
    )
    for result in summary.tasks:
        case = ElementTree.SubElement(
            suite, "testcase", name=result.task.id, classname=summary.candidate_name
        )
        details = "\n".join([result.reasoning, *result.assertion_failures])
        message = f"{result.standing}: {points(result.diff)}"
        if mark := _MARKS.get(result.standing):
            ElementTree.SubElement(case, mark, message=message).text = details
        else:
            ElementTree.SubElement(case, "system-out").text = f"{message}\n{details}"
    lines = [sentences.headline(summary), sentences.gate_result(summary), *sentences.notes(summary)]
    ElementTree.SubElement(suite, "system-out").text = "\n".join(filter(None, lines))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    document = printable(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n'
