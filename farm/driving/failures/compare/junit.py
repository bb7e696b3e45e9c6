"""A comparison as JUnit XML, which CI systems show test by test."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from farm.driving.failures.compare.comparing import Comparison, error_of
from farm.driving.failures.compare.gates import Gates
from farm.driving.failures.compare.pairs import Pair

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(comparison: Comparison, gates: Gates) -> bytes:
    """A suite for each agent and a case for each road. A regression or another broken gate is a failure."""
    root = Element("testsuites", name="farm compare")
    root.extend(_suite(pair, comparison, gates) for pair in comparison.pairs)
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    indent(root)
    text = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _suite(pair: Pair, comparison: Comparison, gates: Gates) -> Element:
    suite = Element("testsuite", name=f"{pair.agent} against {pair.baseline}")
    simulator = comparison.conditions.simulator.label
    SubElement(SubElement(suite, "properties"), "property", name="simulator", value=simulator)
    for road in (*pair.roads, *pair.found):
        drive, change = road.drives[pair.agent][0], road.change(pair.baseline, pair.agent)
        case = SubElement(
            suite, "testcase", classname=pair.agent, name=road.id, time=f"{drive.simulation_s:.3f}"
        )
        if change == "regressed":
            message = f"{drive.reason} on {simulator}, where {pair.baseline} passes."
            SubElement(case, "failure", type="regression", message=message).text = message
        elif change == "error":
            SubElement(case, "error", message=error_of(road, pair))
        elif change == "flaky":
            SubElement(case, "skipped", message="The outcome changes from drive to drive.")
        elif drive.outcome == "fail":
            SubElement(case, "system-out").text = f"{drive.reason}, and {pair.baseline} fails too."
    for road_id, reason in comparison.invalid.items():
        SubElement(
            SubElement(suite, "testcase", classname=pair.agent, name=road_id), "skipped", message=reason
        )
    for count, message in enumerate(gates._replace(regressions=None).broken_by(pair), 1):
        case = SubElement(suite, "testcase", classname=pair.agent, name=f"gate {count}")
        SubElement(case, "failure", type="gate", message=message)
    if pair.is_blind:
        case = SubElement(suite, "testcase", classname=pair.agent, name="baseline")
        SubElement(case, "error", message=f"{pair.baseline} passes too few roads for a regression to show.")
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counted.items()}
    return suite
