"""From a run folder to report.html, summary.md, junit.xml and a notebook's view."""

import logging
import os
from pathlib import Path
from typing import Any

from jevjudge.outputs.ownership import check_replaceable, output_file, output_path
from jevjudge.outputs.report import drawings, findings
from jevjudge.outputs.report.embedding import embed
from jevjudge.outputs.report.junit import junit_xml
from jevjudge.outputs.report.markdown import summary_markdown
from jevjudge.outputs.report.packing import DIGITS
from jevjudge.outputs.report.page import ASSETS, RENDERER, TEMPLATES, environment, write_page
from jevjudge.outputs.report.survey import survey
from jevjudge.outputs.run_folder import REPORT_FILES, RunFolder

ROUTES = {
    "accepted": "the cheap judge’s verdict stands",
    "audited": "drawn as a check, and the strong judge’s verdict stands",
    "escalated": "the strong judge’s verdict stands",
    "identical": "the answers are the same, so no judge was asked",
    "forfeit": "an answer is blank, so no judge was asked",
    "pending": "not answered yet",
    "failed": "no valid verdict",
}


def write_report(folder: Path) -> Path:
    """Write report.html, summary.md and junit.xml from the folder's other files. Returns the first's path."""
    context = _context(folder)
    for name in REPORT_FILES:
        check_replaceable(folder / name)
    summary, parts = context["summary"], context["parts"]
    worths = {part.rubric.name: part.worths for part in parts}
    columns = survey(RunFolder(folder).verdicts(), worths)
    fields = {part.rubric.name: _fields(part) for part in parts}
    embedded = embed(folder, columns, {name for names in fields.values() for name in names})
    about = {
        "command": summary["command"],
        "judges": {role: judge["name"] for role, judge in summary["judges"].items() if judge},
        "fields": fields,
        "worths": worths,
        "routes": ROUTES,
        "digits": DIGITS.decode(),
    }
    with output_path(page := folder / "report.html") as draft:
        write_page(
            draft,
            TEMPLATES / "report.html",
            context | {"columns": columns, "embedded": embedded, "about": about, "drawings": drawings},
            styles=[ASSETS / "report.css"],
            scripts=[*RENDERER, ASSETS / "unpack.js", ASSETS / "detail.js", ASSETS / "items.js"],
        )
    with output_file(folder / "summary.md") as file:
        file.write(summary_markdown(summary, parts, embedded).encode())
    with output_file(folder / "junit.xml") as file:
        file.write(junit_xml(summary, parts, embedded))
    return page


def notebook_html(folder: Path) -> str:
    """The first screen as a fragment with no script, style sheet, id or class of its own."""
    return environment().get_template("notebook.html").render(_context(folder), page=folder / "report.html")


def append_step_summary(folder: Path) -> None:
    """Under GitHub Actions, add summary.md to the job's summary. A failure must not change the exit code."""
    if target := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(target).open("ab") as file:
                file.write(b"\n" + (folder / "summary.md").read_bytes())
        except OSError as error:
            logging.getLogger(__name__).warning("GITHUB_STEP_SUMMARY was not written: %s", error)


def _context(folder: Path) -> dict[str, Any]:
    summary = RunFolder(folder).summary
    parts = findings.findings(summary)
    return {"summary": summary, "parts": parts, "title": findings.title(parts), "findings": findings}


def _fields(part: findings.Findings) -> list[str]:
    """What a judge may have seen, question first. A one-answer comparison keeps each field for each version."""
    shown = sorted(part.rubric.shown_fields, key=lambda name: (name != "system", name != "prompt"))
    return list(dict.fromkeys([*shown, *(name + side for name in shown for side in ("_a", "_b"))]))
