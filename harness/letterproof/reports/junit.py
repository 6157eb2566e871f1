"""JUnit XML, for CI systems."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from letterproof.model.results import Outcome, Result, Verdict
from letterproof.model.text import inert
from letterproof.reports.styled import as_text
from letterproof.reports.terminal import View, failure, report


def junit_xml(result: Result, name: str) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=inert(name))

    def add(title: str, tag: str = "", message: str = "", text: str = "") -> None:
        test = SubElement(suite, "testcase", classname=inert(name), name=inert(title))
        if tag:
            SubElement(test, tag, message=inert(message)).text = text

    for rule in result.rules:
        add(rule.rule, "" if rule.ok else "failure" if rule.checked else "error", rule.message)
    for case in result.cases:
        if case.failed:
            tag = "error" if case.verdict is Verdict.ERROR else "failure"
            add(case.name, tag, case.verdict.value, as_text(failure(case, View())))
        else:
            add(case.name, "skipped" if case.verdict is Verdict.SKIPPED else "", case.reason)
    if not result.passed and suite.find("*/failure") is None and suite.find("*/error") is None:
        tag = "error" if result.verdict is Outcome.ERROR else "failure"
        add(
            "build" if result.build else "submission",
            tag,
            result.reason,
            as_text(report(result, View())),
        )
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
