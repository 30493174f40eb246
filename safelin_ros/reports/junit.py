"""The JUnit file that a CI server reads."""

from collections.abc import Sequence
from xml.etree import ElementTree

from safelin_ros.reports.facts import printable
from safelin_ros.reports.verdict import Check, Grade

_TAGS = {Grade.FAILED: "failure", Grade.INCONCLUSIVE: "error"}


def junit(name: str, checks: Sequence[Check], seconds: float) -> bytes:
    """A test case for each check. One that proves nothing is an error, as a skip would show green."""
    name, grades = _clean(name), [check.grade for check in checks]
    counts = {f"{tag}s": str(grades.count(grade)) for grade, tag in _TAGS.items()}
    totals = {"tests": str(len(checks)), **counts, "time": f"{seconds:.3f}"}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=f"safelin.{name}", skipped="0")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=f"safelin.{name}", name=_clean(check.name))
        text = _clean(check.text)
        if check.grade is Grade.PASSED:
            ElementTree.SubElement(case, "system-out").text = text
        else:
            ElementTree.SubElement(case, _TAGS[check.grade], message=text).text = text
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _clean(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
