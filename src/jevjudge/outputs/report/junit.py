"""junit.xml, for the test view of a CI server."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

from jevjudge.outputs.report.embedding import Embedded
from jevjudge.outputs.report.findings import Findings

MOST_GROUPS = 1000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

type Outcome = Literal["failure", "error", "skipped"] | None


class Case(NamedTuple):
    name: str
    outcome: Outcome
    message: str


def junit_xml(summary: Mapping[str, Any], parts: list[Findings], embedded: Embedded) -> bytes:
    suites = {f"jevjudge.{summary['command']}": list(_run_cases(summary))}
    for part in parts:
        if part.command == "compare":
            suites[f"jevjudge.compare.{part.rubric.name}"] = list(_comparison_cases(part))
        elif part.command == "grade":
            sample = (
                ""
                if embedded.items == summary["items"]
                else f" ({embedded.items} of {summary['items']} items)"
            )
            suites[f"jevjudge.grade.{part.rubric.name}{sample}"] = list(_item_cases(part, embedded))
    root = ElementTree.Element(
        "testsuites", _counts("jevjudge", [c for cases in suites.values() for c in cases])
    )
    for name, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(name, cases))
        for case in cases:
            node = ElementTree.SubElement(suite, "testcase", classname=name, name=case.name)
            if case.outcome:
                ElementTree.SubElement(node, case.outcome, message=case.message).text = case.message
            elif case.message:
                ElementTree.SubElement(node, "system-out").text = case.message
    text = ElementTree.tostring(root, encoding="unicode")
    legal = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{legal}\n'.encode()


def _counts(name: str, cases: list[Case]) -> dict[str, str]:
    found = Counter(case.outcome for case in cases)
    counts = {
        "tests": len(cases),
        "failures": found["failure"],
        "errors": found["error"],
        "skipped": found["skipped"],
    }
    return {"name": name} | {key: str(number) for key, number in counts.items()}


def _run_cases(summary: Mapping[str, Any]) -> Iterator[Case]:
    said = "\n".join(filter(None, [*(summary.get("sentences") or {}).values(), *summary.get("notes", ())]))
    broken = not summary["complete"] or summary.get("exit_code") == 3
    yield Case("the run finished", "error" if broken else None, said)
    if gate := summary.get("gate"):
        outcome: Outcome = None if gate["status"] == "pass" else "failure"
        yield Case(f"gate {gate['name']}", outcome, f"{gate['status']}: {gate['why']}")


def _comparison_cases(part: Findings) -> Iterator[Case]:
    """Only a gate fails a build. Bad news outside a gate is skipped, so that it never shows as a pass."""
    gate = part.figures.get("gate") or {}
    gated = gate.get("name") == "regression" and gate.get("status") == "fail"
    if not (part.measure and part.overall):
        yield Case("overall", "skipped", part.lede)
        return
    for name, row in [
        ("overall", part.overall),
        *((f"group {r.name}", r) for r in part.groups[:MOST_GROUPS]),
    ]:
        outcome: Outcome = None if row.tone != "bad" else "failure" if gated else "skipped"
        yield Case(
            name, outcome, f"{part.measure.name}: {part.measure.spelled(row)}, {row.flag or 'inconclusive'}"
        )


def _item_cases(part: Findings, embedded: Embedded) -> Iterator[Case]:
    for entry in sorted(embedded.entries, key=lambda entry: entry.position):
        if entry.rubric != part.rubric.name:
            continue
        outcome: Outcome = None
        if entry.verdict is None:
            outcome = "skipped" if entry.route == "pending" else "error"
        elif part.rubric.passing and entry.verdict not in part.rubric.passing:
            outcome = "failure"
        yield Case(entry.id, outcome, f"{entry.verdict or 'no verdict'} ({entry.route})")
