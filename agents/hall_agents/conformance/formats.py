"""A report for terminals, for programs and for CI."""

from collections.abc import Callable
from xml.etree import ElementTree

from hall_agents.conformance.report import Outcome, Report

_MARKS = {Outcome.PASSED: "ok", Outcome.FAILED: "FAILED", Outcome.UNTESTED: "untested"}


def as_text(report: Report) -> str:
    lines = [report.url]
    interface = None
    for finding in report.findings:
        if finding.interface != interface:
            interface = finding.interface
            lines += ["", interface or "The card"]
        lines.append(f"  {_MARKS[finding.outcome]:9}{finding.check}  ({finding.level}, section {finding.section})")
        if finding.outcome == Outcome.FAILED:
            lines += [f"{'':11}declared: {finding.declared}", f"{'':11}observed: {finding.observed}"]
        elif finding.outcome == Outcome.UNTESTED:
            lines.append(f"{'':11}{finding.declared}: {finding.observed}")
    return "\n".join([*lines, "", f"{report.summary} in {report.seconds:.1f} s"])


def as_json(report: Report) -> str:
    return report.model_dump_json(indent=2, exclude={"card"})


def as_junit(report: Report) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name=report.url,
        tests=str(len(report.findings)),
        failures=str(len(report.failures)),
        skipped=str(sum(finding.outcome == Outcome.UNTESTED for finding in report.findings)),
        time=f"{report.seconds:.3f}",
    )
    for finding in report.findings:
        case = ElementTree.SubElement(suite, "testcase", classname=finding.interface or "card", name=finding.check)
        if finding.outcome != Outcome.PASSED:
            tag = "failure" if finding.outcome == Outcome.FAILED else "skipped"
            detail = ElementTree.SubElement(case, tag, message=finding.observed)
            detail.text = f"{finding} ({finding.level}, section {finding.section})"
    ElementTree.indent(suite)
    return ElementTree.tostring(suite, encoding="unicode", xml_declaration=True)


FORMATS: dict[str, Callable[[Report], str]] = {"text": as_text, "json": as_json, "junit": as_junit}
